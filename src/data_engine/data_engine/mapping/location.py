"""Where a drive went in a map."""

from dataclasses import dataclass

import numpy as np

from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose


@dataclass(frozen=True, eq=False)
class Location:
    """`track` holds `map_from_base` at 100 Hz, for the whole drive.

    `confidence` is (N,), from 0 to 1. It is high where the ground was recognised, and falls to 0 as the car goes on by
    odometry alone. `mount` is the front camera's, as the track was measured with it.
    """

    track: PoseTrack
    confidence: Array
    mount: Pose | None = None

    def confidence_at(self, stamp_ns: int) -> float:
        return float(np.interp(0, self.track.stamps_ns - stamp_ns, self.confidence))
