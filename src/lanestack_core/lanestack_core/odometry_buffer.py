"""Recent odometry, looked up by stamp."""

import math
from bisect import bisect_left
from operator import attrgetter

import cv2
import numpy as np

from lanestack_core.health.stamp_order import MAX_DISORDER_NS
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

_CAPACITY = 8192
_MAX_GAP_NS = 1_000_000_000  # between two samples that are interpolated
_STAMP = attrgetter("stamp_ns")


def is_finite(odometry: Odometry) -> bool:
    pose = odometry.odom_from_base
    return math.isfinite(odometry.speed_mps + odometry.yaw_rate_radps + (pose.rotation + pose.translation).sum())


def driven_on(odometry: Odometry, stamp_ns: int) -> Odometry:
    """Where a constant speed and yaw rate lead by `stamp_ns`."""
    elapsed_s = (stamp_ns - odometry.stamp_ns) * 1e-9
    turn = odometry.yaw_rate_radps * elapsed_s
    chord = odometry.speed_mps * elapsed_s * float(np.sinc(turn / math.tau))
    step = Pose.from_euler(chord * math.cos(turn / 2), chord * math.sin(turn / 2), yaw=turn)
    return Odometry(stamp_ns, odometry.odom_from_base @ step, odometry.speed_mps, odometry.yaw_rate_radps)


class OdometryBuffer:
    def __init__(self, timeout_s: float) -> None:
        self._timeout_ns = round(timeout_s * 1e9)
        self._samples: list[Odometry] = []

    def add(self, sample: Odometry) -> None:
        """A sample that is not finite is dropped, so a run of them reads as odometry that has stopped."""
        if not is_finite(sample):
            return
        if self._samples and sample.stamp_ns < self._samples[-1].stamp_ns - MAX_DISORDER_NS:
            self._samples.clear()
        self._samples.insert(bisect_left(self._samples, sample.stamp_ns, key=_STAMP), sample)
        del self._samples[:-_CAPACITY]

    def last_before(self, stamp_ns: int) -> Odometry | None:
        index = bisect_left(self._samples, stamp_ns, key=_STAMP)
        return self._samples[index - 1] if index else None

    def at(self, stamp_ns: int) -> Odometry | None:
        """Interpolated between two samples, or briefly extrapolated from one. None if no sample is near."""
        index = bisect_left(self._samples, stamp_ns, key=_STAMP)
        around = self._samples[max(index - 1, 0) : index + 1]
        if len(around) == 2 and around[1].stamp_ns - around[0].stamp_ns <= _MAX_GAP_NS:
            return _between(around[0], around[1], stamp_ns)
        nearest = min(around, key=lambda sample: abs(sample.stamp_ns - stamp_ns), default=None)
        if nearest is None or abs(nearest.stamp_ns - stamp_ns) > self._timeout_ns:
            return None
        return driven_on(nearest, stamp_ns)


def _between(before: Odometry, after: Odometry, stamp_ns: int) -> Odometry:
    share = (stamp_ns - before.stamp_ns) / (after.stamp_ns - before.stamp_ns)
    whole = before.odom_from_base.inverse() @ after.odom_from_base
    turn, _ = cv2.Rodrigues(share * cv2.Rodrigues(whole.rotation)[0])
    return Odometry(
        stamp_ns,
        before.odom_from_base @ Pose(turn, share * whole.translation),
        before.speed_mps + share * (after.speed_mps - before.speed_mps),
        before.yaw_rate_radps + share * (after.yaw_rate_radps - before.yaw_rate_radps),
    )
