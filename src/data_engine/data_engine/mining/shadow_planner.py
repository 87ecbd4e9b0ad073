"""Fusion and the planner beside a recorded drive: what the stack would have done."""

from bev_fusion.stage import FusionSettings, FusionStage
from lane_perception.detector.stage import DetectorSettings, DetectorStage
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle
from planner.stage import PlannerSettings, PlannerStage


class ShadowPlanner:
    """Without a `detector`, it plans for an empty road."""

    def __init__(self, vehicle: Vehicle, detector: DetectorSettings | None) -> None:
        self._fusion, self._planner = FusionStage(FusionSettings()), PlannerStage(PlannerSettings(), vehicle)
        self._detector = DetectorStage(detector) if detector else None

    def add_odometry(self, sample: Odometry) -> None:
        self._fusion.add_odometry(sample)

    def plan(self, frame: Frame, lanes: LaneSet) -> Trajectory:
        if self._detector and self._detector.is_due(lanes.camera.name, frame.stamp_ns):
            self._fusion.add_detections(self._detector.process(frame, lanes.camera))
        return self._planner.process(self._fusion.process(lanes))
