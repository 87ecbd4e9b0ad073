"""Reconstructing one drive into a folder, as work for `run_jobs`."""

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from data_engine.drive import Drive
from data_engine.jobs import digest
from data_engine.mapping.reconstruct import FORMAT_VERSION, RECONSTRUCTION_FILE, ReconstructSettings, reconstruct
from data_engine.odometry.drift import drift_cm_per_m
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.atomic_file import write_atomically

TRAJECTORY_FILE = "trajectory.txt"
_TRAJECTORY_HEADER = "# lanestack trajectory 1: base_link in TUM's format\n# stamp x y z qx qy qz qw\n"


@dataclass(frozen=True)
class DriveWork:
    """The first three are those of `Drive`. Paths must be absolute if it is to run elsewhere."""

    rig: str = ""
    topic: str = ""
    odometry_topic: str = ""
    settings: ReconstructSettings = field(default_factory=ReconstructSettings)

    @property
    def fingerprint(self) -> str:
        files = [digest(path) for path in (self.settings.lanes.model_path, *[Path(self.rig)] * bool(self.rig))]
        return repr((FORMAT_VERSION, files, self.topic, self.odometry_topic, sorted(set(self.settings.without))))

    def __call__(self, path: Path, folder: Path) -> dict[str, Any]:
        """Where the wheels are not used, the recorded odometry is read afterwards, to measure the drift against."""
        drive = Drive(path, self.rig, self.topic, self.odometry_topic)
        result = reconstruct(drive, self.settings)
        result.save(folder / RECONSTRUCTION_FILE)
        motion = result.passage.motion
        write_trajectory(motion.track, folder / TRAJECTORY_FILE)
        summary = {
            "sensors": list(motion.sensors),
            "seconds": round(float(np.ptp(motion.track.stamps_ns)) * 1e-9, 2),
            "distance_m": round(float(motion.keyframes.stations_m[-1]), 2),
            "keyframes": len(motion.keyframes),
            "tracked": round(motion.tracked, 3),
        }
        if "wheels" in self.settings.without and len(recorded := drive.odometry()) > 1:
            reference = PoseTrack.of([each.stamp_ns for each in recorded], [each.odom_from_base for each in recorded])
            drift = drift_cm_per_m(motion.track, reference)
            summary["drift_cm_per_m"] = drift and round(drift, 3)
        return summary | {"warnings": drive.warnings}


def write_trajectory(track: PoseTrack, path: Path) -> None:
    text = io.StringIO()
    for stamp_ns, values in zip(track.stamps_ns.tolist(), np.hstack([track.positions, track.quaternions]), strict=True):
        text.write(f"{stamp_ns // 10**9}.{stamp_ns % 10**9:09d} {' '.join(f'{value:.6f}' for value in values)}\n")
    write_atomically(path, (_TRAJECTORY_HEADER + text.getvalue()).encode())
