"""Lanes and odometry in, the scene around the car out."""

from bev_fusion.drivable import drivable_grid
from bev_fusion.ego_motion import EgoMotion
from bev_fusion.settings import FusionSettings
from bev_fusion.tracker import LineTracker
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import OdometryBuffer
from lanestack_core.scene import Scene

__all__ = ["FusionSettings", "FusionStage"]


class FusionStage:
    def __init__(self, settings: FusionSettings) -> None:
        self._settings = settings
        self._odometry = OdometryBuffer(settings.odometry_timeout_s)
        self._motion: EgoMotion | None = None
        self._tracker = LineTracker(settings)

    def add_odometry(self, odometry: Odometry) -> None:
        """Samples may come at any rate, ahead of the frames or a little behind them."""
        self._odometry.add(odometry)

    def process(self, lanes: LaneSet) -> Scene:
        """The scene at the frame's stamp. A stamp before the last one starts a new drive."""
        if self._motion is None or lanes.stamp_ns < self._motion.ego.stamp_ns:
            self._motion = EgoMotion(self._odometry, self._settings.assumed_speed_mps, lanes.stamp_ns)
            self._tracker = LineTracker(self._settings)
        step = self._motion.advance(lanes.stamp_ns, self._tracker.road_curvature)
        lines = self._tracker.process(lanes, step)
        return Scene(lanes.stamp_ns, self._motion.ego, self._motion.state, lines, drivable_grid(lines, self._settings))
