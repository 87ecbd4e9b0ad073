"""Lanes and odometry in, the scene around the car out."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from bev_fusion.drivable import drivable_grid
from bev_fusion.ego_motion import EgoMotion
from bev_fusion.eyesight import Eyesight
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.objects.tracker import ObjectTracker
from bev_fusion.odometry_input import OdometryInput
from bev_fusion.settings import FusionSettings
from bev_fusion.tracker import LineTracker
from lanestack_core.camera import Camera
from lanestack_core.detections import DetectionSet
from lanestack_core.frame import Frame
from lanestack_core.health.stamp_order import StampOrder
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import driven_on
from lanestack_core.scene import Line, RoadUser, Scene

if TYPE_CHECKING:
    from bev_fusion.learned.fusion import LearnedFusion

__all__ = ["FusionSettings", "FusionStage", "open_learned"]


def open_learned(settings: FusionSettings, cameras: int) -> "LearnedFusion | None":
    """The settings' BEV model, for so many cameras. Without one, PyTorch is not imported."""
    if not settings.bev_model:
        return None
    from bev_fusion.learned.fusion import LearnedFusion

    return LearnedFusion(settings, cameras)


class FusionStage:
    """`blindness` says why the last scene's lines were withheld, and is empty otherwise.

    With a BEV model and more than one camera, pass what `open_learned` gives.
    """

    def __init__(self, settings: FusionSettings, learned: "LearnedFusion | None" = None) -> None:
        self.blindness, self.learned = "", learned or open_learned(settings, 1)
        self._settings = settings
        self._odometry = OdometryInput(settings.odometry_timeout_s)
        self._stamps = StampOrder()
        self._objects = ObjectTracker(settings)
        self._start(0)
        self._lines: tuple[Line, ...] = ()
        self._stamp_ns = 0

    @property
    def warnings(self) -> list[str]:
        """What was lately wrong with the inputs, and has been made up for."""
        return self._odometry.notices.around(self._stamp_ns) + (self.learned.warnings if self.learned else [])

    def errors(self, odometry_topic: str) -> list[str]:
        """Why the last scene cannot be driven by."""
        is_stale = self._motion.state == "stale"
        return [f"the odometry on {odometry_topic} is stale"] * is_stale + [self.blindness] * bool(self.blindness)

    def add_odometry(self, odometry: Odometry) -> None:
        """Samples may come at any rate, ahead of the frames or a little behind them."""
        self._odometry.add(odometry)

    def add_detections(self, detections: DetectionSet) -> None:
        """Image boxes of any camera, at any rate. Late ones are fused at their own stamp."""
        self._objects.add_boxes(detections)

    def navigate(self, navigation: NavigationMap) -> None:
        """It guides a BEV model, and picks the scene's route from that model's lanes."""
        if self.learned:
            self.learned.navigation = navigation

    def process(self, lanes: LaneSet, shots: Sequence[tuple[Frame, Camera]] = ()) -> Scene:
        """The scene at the frame's stamp. A late frame changes nothing, and time that goes back starts a new drive.

        `shots` are for a BEV model: the frames of that time, with their cameras.
        """
        order = self._stamps.add(lanes.stamp_ns)
        if order == "late":
            self._odometry.notices.add("frames come out of order", lanes.stamp_ns)
            return self._earlier_scene(lanes.stamp_ns)
        if order == "first":
            self._start(lanes.stamp_ns)
        step = self._motion.advance(lanes.stamp_ns, self._tracker.road_curvature)
        lanes, self.blindness = self._eyesight.judge(lanes, 0.0 if self._motion.state == "assumed" else step.forward_m)
        if self.learned:
            self.learned.start(shots, lanes, self._motion.ego)
        lines = self._tracker.process(lanes, step)
        self._lines, self._stamp_ns = () if self.blindness else lines, lanes.stamp_ns
        pitch = self._tracker.pitch if self._lines else None
        found = self.learned.found(self._lines, self._motion.ego.odom_from_base) if self.learned else []
        objects = self._objects.process(lanes.stamp_ns, step, lanes.camera, found, self._settings.bev_trusted, pitch)
        scene = self._scene(self._motion.ego, self._lines, objects)
        return self.learned.complete(scene) if self.learned and not self.blindness else scene

    def _start(self, stamp_ns: int) -> None:
        self._motion = EgoMotion(self._odometry, self._settings.assumed_speed_mps, stamp_ns)
        self._tracker, self._eyesight = LineTracker(self._settings), Eyesight(stamp_ns)
        self._objects.restart()
        if self.learned:
            self.learned.restart()

    def _earlier_scene(self, stamp_ns: int) -> Scene:
        """What is known now, from where the car was then."""
        ego = driven_on(self._motion.ego, stamp_ns)
        then_from_now = ego.odom_from_base.inverse() @ self._motion.ego.odom_from_base
        moved = [then_from_now.apply(np.pad(line.points, ((0, 0), (0, 1))))[:, :2] for line in self._lines]
        lines = tuple(replace(line, points=at) for line, at in zip(self._lines, moved, strict=True))
        scene = self._scene(ego, lines, self._objects.earlier(stamp_ns))
        return self.learned.earlier(scene, then_from_now) if self.learned and not self.blindness else scene

    def _scene(self, ego: Odometry, lines: tuple[Line, ...], objects: tuple[RoadUser, ...]) -> Scene:
        return Scene(ego.stamp_ns, ego, self._motion.state, lines, drivable_grid(lines, self._settings), objects)
