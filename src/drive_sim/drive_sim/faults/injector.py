"""What the stack gets from its sensors while faults last."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from drive_sim.faults.spec import Fault, Kind
from lanestack_core.frame import Frame
from lanestack_core.graph import CAMERA, LANES
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Scene

Item = TypeVar("Item")

_NOISE = 0.003  # of white, in a blinded camera


class Shot(NamedTuple):
    """With true perception, `scene` is what the frame shows, if it shows anything."""

    frame: Frame
    scene: Scene | None = None


class _Swapper(Generic[Item]):
    def __init__(self) -> None:
        self._held: list[Item] = []

    def pass_on(self, item: Item, swapping: bool) -> list[Item]:
        """While `swapping`, every other item is overtaken by the next."""
        if swapping and not self._held:
            self._held = [item]
            return []
        held, self._held = self._held, []
        return [item, *held]


class Injector:
    """`clock` gives the simulated time."""

    def __init__(self, faults: Sequence[Fault], seed: int, clock: Callable[[], float]) -> None:
        self._faults, self._clock, self._rng = faults, clock, np.random.default_rng(seed)
        self._shots: _Swapper[Shot] = _Swapper()
        self._samples: _Swapper[Odometry] = _Swapper()
        self._last_shot: Shot | None = None
        self._last_sample: Odometry | None = None
        self._jumps: dict[Fault, Pose] = {}

    def lasting(self, kind: Kind) -> list[Fault]:
        return [fault for fault in self._faults if fault.kind == kind and fault.lasts_at(self._clock())]

    def dead_nodes(self) -> set[str]:
        return {str(fault.node) for fault in self.lasting("node_killed")}

    def shots(self, stamp_ns: int, take: Callable[[], Shot]) -> list[Shot]:
        """Those that reach the lane stage at this frame's time. `take` is called only if the road is to be seen."""
        if self.lasting("camera_dead") or self.dead_nodes() & {CAMERA, LANES}:
            return []
        blinded = self.lasting("camera_blinded")
        if self._last_shot is None or not (blinded or self.lasting("camera_frozen")):
            self._last_shot = take()
        frame, scene = self._last_shot
        if blinded:
            frame, scene = self._blank(frame, blinded[0].level), None
        shot = Shot(replace(frame, stamp_ns=stamp_ns), scene)
        return self._shots.pass_on(shot, bool(self.lasting("frames_out_of_order")))

    def lanes(self, lanes: LaneSet) -> LaneSet:
        if not self.lasting("lanes_nan"):
            return lanes
        return replace(lanes, lanes=tuple(replace(lane, points=lane.points * math.nan) for lane in lanes.lanes))

    def scene(self, scene: Scene) -> Scene:
        if not self.lasting("lanes_nan"):
            return scene
        lines = tuple(replace(line, points=line.points * math.nan) for line in scene.lines)
        lanes = tuple(replace(lane, centre=lane.centre * math.nan) for lane in scene.lanes)
        return replace(scene, lines=lines, lanes=lanes)

    def odometry(self, sample: Odometry) -> list[Odometry]:
        """The samples that arrive at this tick."""
        if self.lasting("odometry_dead"):
            return []
        for fault in self.lasting("odometry_jump"):
            pose = sample.odom_from_base
            jump = Pose.from_euler(fault.shift_m.real, fault.shift_m.imag, yaw=fault.turn_rad)
            sample = replace(sample, odom_from_base=self._jumps.setdefault(fault, pose @ jump @ pose.inverse()) @ pose)
        if self._last_sample is None or not self.lasting("odometry_frozen"):
            self._last_sample = sample
        sample = replace(self._last_sample, stamp_ns=sample.stamp_ns)
        if self.lasting("odometry_nan"):
            sample = Odometry(sample.stamp_ns, Pose(translation=np.full(3, math.nan)), math.nan, math.nan)
        return self._samples.pass_on(sample, bool(self.lasting("odometry_out_of_order")))

    def _blank(self, frame: Frame, level: float) -> Frame:
        white = float(frame.pixels.max())
        light = level + _NOISE * self._rng.standard_normal(frame.pixels.shape, np.float32)
        return replace(frame, pixels=(white * light.clip(0, 1)).astype(frame.pixels.dtype))
