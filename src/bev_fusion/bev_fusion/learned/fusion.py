"""The network's share of the scene, checked against the geometric one unless it is trusted."""

import math
from collections.abc import Sequence
from dataclasses import replace

from bev_fusion.learned.grids import drivable_grid, moved, occupancy_grid
from bev_fusion.learned.lane_graph.dead_ends import DeadEnds
from bev_fusion.learned.lane_graph.identities import LaneIds
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.lane_graph.near_field import refined
from bev_fusion.learned.lane_graph.to_lanes import lanes_of
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.model_card import model_path
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.runtime import BevRuntime, Shot
from bev_fusion.learned.settings import BevSettings
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane, Line, RoadUser, Scene

_ACCELERATION_S, _AGREEMENT_S = 0.2, 1.5
_AGREES_FROM, _DISAGREES_FROM = 0.7, 0.4


class LearnedFusion:
    """`start`, `found` and `complete`, once for each frame. The lines and the objects are tracked between them."""

    def __init__(self, settings: BevSettings, cameras: int, plain: bool = False) -> None:
        self.runtime = BevRuntime(model_path(settings.bev_model), settings.bev_device, cameras, plain)
        self.trusted = settings.bev_trusted
        self.navigation: NavigationMap | None = None
        self.restart()

    def restart(self) -> None:
        self.runtime.forget()
        self.percept: Percept | None = None
        self._last: Scene | None = None
        self._lanes: tuple[Lane, ...] = ()
        self._is_blind, self._dead_ends = False, DeadEnds()
        self._ids, self._now, self._elapsed_s = LaneIds(), Instant(-math.inf, 0, 0, 0, 0, 0, 0), 0.0
        self._agreement, self._agrees = (1.0, True) if self.trusted else (0.5, False)

    def close(self) -> None:
        self.runtime.close()

    @property
    def warnings(self) -> list[str]:
        if self._is_blind:
            return ["the BEV model has no frames"]
        consequence = "" if self.trusted else ", so the planner follows the lines"
        doubts = [] if self._agrees else [f"the lane lines do not confirm the BEV model's lane graph{consequence}"]
        return doubts + self.runtime.warnings

    def start(self, shots: Sequence[Shot], lanes: LaneSet, ego: Odometry) -> None:
        """The front camera has the mount that its `lanes` have, and is left out while they have a fault."""
        front = lanes.camera
        shots = [
            (frame, replace(camera, base_from_camera=front.base_from_camera) if camera.name == front.name else camera)
            for frame, camera in shots
            if camera.name != front.name or not lanes.fault
        ]
        time_s, pose, last = ego.stamp_ns / 1e9, ego.odom_from_base, self._now
        self._elapsed_s, acceleration = time_s - last.time_s, 0.0
        if math.isfinite(self._elapsed_s):
            change = ego.speed_mps - last.speed_mps - last.acceleration_mps2 * self._elapsed_s
            acceleration = last.acceleration_mps2 + change / max(self._elapsed_s, _ACCELERATION_S)
        x, y, _ = pose.translation.tolist()
        self._now = Instant(time_s, x, y, pose.yaw, ego.speed_mps, acceleration, ego.yaw_rate_radps)
        raster = self.navigation.raster(pose, self.runtime.size) if self.navigation else None
        self._is_blind, self._last, self.percept = not shots, None, None
        if shots:
            self.runtime.start(shots, self._now, raster)

    def found(self, lines: Sequence[Line], odom_from_base: Pose) -> list[RoadUser]:
        """The lanes are ready before the objects, and are seen to first."""
        if self._is_blind:
            return []
        points, sentence = self.runtime.lanes()
        points, agreement = refined(points, lines)
        if agreement is not None:
            self._agreement += (agreement - self._agreement) * min(self._elapsed_s / _AGREEMENT_S, 0.2)
            self._agrees = self._agreement > (_DISAGREES_FROM if self._agrees else _AGREES_FROM)
        is_believed = self.trusted or self._agrees
        self._lanes = self._ids.assign(lanes_of(points, sentence), odom_from_base) if is_believed else ()
        return self.runtime.objects()

    def complete(self, scene: Scene) -> Scene:
        """A model that is not trusted gives no grid, since one phantom in it would stop the car."""
        if self._is_blind:
            return scene
        self.percept = self.runtime.finish()
        lanes = self._dead_ends.cut(self._lanes, self.percept.drivable, self._now)
        route = self.navigation.lanes_to_take(lanes, scene.ego.odom_from_base) if self.navigation else ()
        scene = replace(scene, lanes=lanes, route=route)
        if self.trusted:
            drivable = drivable_grid(self.percept, self._dead_ends.is_near)
            scene = replace(scene, drivable=drivable, occupancy=occupancy_grid(self.percept, scene.objects))
        self._last = scene
        return scene

    def earlier(self, scene: Scene, then_from_now: Pose) -> Scene:
        """For a late frame: the last lanes and obstacles, from where the car was then."""
        if not (last := self._last):
            return scene
        turn, shift = then_from_now.rotation[:2, :2], then_from_now.translation[:2]
        lanes = tuple(replace(lane, centre=lane.centre @ turn.T + shift) for lane in last.lanes)
        return replace(
            scene, lanes=lanes, route=last.route, occupancy=last.occupancy and moved(last.occupancy, turn, shift)
        )
