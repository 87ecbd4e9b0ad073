"""While driving, each camera's rotation is refined from its lanes and from the motion of its picture."""

import math

import numpy as np

from lane_perception.online_calibration.sample import Travel
from lane_perception.online_calibration.watch import CameraWatch
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import OdometryBuffer

__all__ = ["OnlineCalibration"]

_PERIOD_NS, _SHARED_PERIOD_NS = 190_000_000, 95_000_000  # between pairs of one camera, and of all together
_ODOMETRY_TIMEOUT_S = 0.2
_NEW_DRIVE_NS = 500_000_000  # stamps that go back by less are only out of order
_AXES = ("roll", "pitch", "yaw")


class OnlineCalibration:
    """`watches` are by camera. It goes by the last `memory_s` of driving.

    Stamps that go back, or another calibration, start it afresh.
    """

    def __init__(self, memory_s: float = 60.0) -> None:
        self.watches: dict[str, CameraWatch] = {}
        self._memory_s = memory_s
        self._odometry = OdometryBuffer(_ODOMETRY_TIMEOUT_S)

    def add_odometry(self, odometry: Odometry) -> None:
        self._odometry.add(odometry)

    def corrected(self, frame: Frame, given: Camera) -> Camera:
        """The camera to find this frame's lanes with. An assumed mount has an estimator of its own."""
        watch = self.watches.get(given.name)
        if not watch or frame.stamp_ns < watch.stamp_ns - _NEW_DRIVE_NS or not _same(watch.given, given):
            watch = self.watches[given.name] = CameraWatch(given, self._memory_s)
        watch.given = given
        return given if given.mount_assumed else watch.monitor.corrected(given)

    def see(self, frame: Frame, lanes: LaneSet) -> None:
        """Quick. Call `corrected` for the frame first."""
        self.watches[lanes.camera.name].see(frame, lanes, max(_PERIOD_NS, _SHARED_PERIOD_NS * len(self.watches)))

    def measure(self) -> str | None:
        """Work on the pair of frames that has waited longest. Returns its camera's name if that shows a knock."""
        waiting = [watch for watch in self.watches.values() if watch.waiting_since_ns is not None]
        if not waiting:
            return None
        watch = min(waiting, key=lambda watch: watch.waiting_since_ns or 0)
        knocks = watch.monitor.knocks
        watch.measure(self._travel)
        return watch.given.name if watch.monitor.knocks > knocks else None

    def warnings(self) -> list[str]:
        """They hold no figures, so they stay the same while an estimate settles."""
        found = []
        for name, watch in self.watches.items():
            if watch.monitor.knocked:
                found.append(f"camera {name} has been knocked: its rotation is corrected, but check its mounting")
            elif watch.monitor.miscalibrated and not watch.given.mount_assumed:
                found.append(f"camera {name} does not point as its mount says: its rotation is corrected")
        return found

    def figures(self) -> dict[str, float]:
        """The corrections in use, as `<camera>/pitch_correction_deg`."""
        return {
            f"{name}/{axis}_correction_deg": round(math.degrees(angle), 2) + 0.0
            for name, watch in self.watches.items()
            if not watch.given.mount_assumed
            for axis, angle in zip(_AXES, watch.monitor.applied, strict=True)
        }

    def _travel(self, from_ns: int, to_ns: int) -> Travel | None:
        """From speeds, since poses may jump, and only from samples up to the frame, which are sure to have come."""
        stamps = np.linspace(from_ns - to_ns, 0, 5)
        samples = [self._odometry.last_before(to_ns + int(offset) + 1) for offset in stamps]
        rates = [
            (sample.speed_mps, sample.yaw_rate_radps)
            for sample, offset in zip(samples, stamps, strict=True)
            if sample and to_ns + offset - sample.stamp_ns < _ODOMETRY_TIMEOUT_S * 1e9
        ]
        if len(rates) < len(stamps):
            return None
        return Travel(*(np.array([1, 2, 2, 2, 1]) / 8 @ rates * (to_ns - from_ns) * 1e-9))


def _same(first: Camera, second: Camera) -> bool:
    if first is second:
        return True
    mounts = first.base_from_camera, second.base_from_camera
    return first.lens == second.lens and np.allclose(mounts[0].rotation, mounts[1].rotation, atol=1e-4)
