"""A node that stands in for the lane node and the car, at a camera's full rate, and notes what the stack answers."""

import math
import time
from dataclasses import replace

import numpy as np

from lanestack_core.camera import Camera, mount
from lanestack_core.health.picture_check import BLINDED
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros import Message
from lanestack_core.ros.lanes import lanes_fields
from lanestack_core.ros.node import StackNode
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.parameters import NodeSettings

NAME = "stand_in_car"
INPUTS, OUTPUTS = ("trajectory", "command", "diagnostics"), ("lanes", "odometry")

_SPEED_MPS, _ODOMETRY_HZ = 12.0, 50.0
_BRAKING_MPS2 = 0.3
_CAMERA = Camera("front", Lens.from_field_of_view(1280, 960, 1.15), mount(1.8, 0, 1.4))


class StandInCar(StackNode[NodeSettings]):
    """It rolls on down a straight road whatever it is told. `fault` spoils what it sends.

    `good_s` is when each role's last sound message was sent. `stop_s` and `brake_s` are when the present run of stop
    trajectories and of braking commands began, or None. `said` has every problem heard on /diagnostics.
    """

    def __init__(self, rate_hz: float) -> None:
        super().__init__(NAME, NodeSettings)
        self.fault = ""
        self.good_s = dict.fromkeys(OUTPUTS, 0.0)
        self.stop_s: float | None = 0.0
        self.brake_s: float | None = 0.0
        self.said: set[str] = set()
        self._periods_s = {"lanes": 1 / rate_hz, "odometry": 1 / _ODOMETRY_HZ}
        self._due_s, self._first_ns = dict.fromkeys(OUTPUTS, time.monotonic()), time.time_ns()
        self._lanes = LaneSet(0, _CAMERA, tuple(map(_line, (1.75, -1.75))))
        self.advertise(*OUTPUTS)
        self.subscribe("trajectory", self._on_trajectory)
        self.subscribe("command", self._on_command)
        self.subscribe("diagnostics", lambda sent: self.said.update(sent.status[0].message.splitlines()))

    def step(self) -> None:
        self.spin_once(min(self._due_s.values()) - time.monotonic())
        for role, send in (("lanes", self._send_lanes), ("odometry", self._send_odometry)):
            if (now_s := time.monotonic()) >= self._due_s[role]:
                self._due_s[role] = max(self._due_s[role] + self._periods_s[role], now_s)
                if not self.fault.startswith(role):
                    self.good_s[role] = now_s
                if self.fault != f"{role}_silent":
                    send(time.time_ns())

    def _send_lanes(self, stamp_ns: int) -> None:
        if self.fault != "lanes_stamp_stuck":
            self._lanes = replace(self._lanes, stamp_ns=stamp_ns)
        lanes = replace(self._lanes, lanes=(), fault=BLINDED) if self.fault == "lanes_blinded" else self._lanes
        self.publish("lanes", lanes_fields(lanes, "front_optical"))

    def _send_odometry(self, stamp_ns: int) -> None:
        x = math.nan if self.fault == "odometry_nan" else _SPEED_MPS * (stamp_ns - self._first_ns) * 1e-9
        self.publish("odometry", odometry_fields(Odometry(stamp_ns, Pose(translation=np.array([x, 0, 0])), _SPEED_MPS)))

    def _on_trajectory(self, message: Message) -> None:
        self.stop_s = (self.stop_s or time.monotonic()) if message.status == "stop" else None

    def _on_command(self, message: Message) -> None:
        brakes = message.drive.speed < _SPEED_MPS and message.drive.acceleration >= _BRAKING_MPS2
        self.brake_s = (self.brake_s or time.monotonic()) if brakes else None


def _line(left_m: float) -> Lane:
    ground = np.column_stack([np.geomspace(6, 60, 30), np.full(30, left_m), np.zeros(30)])
    x, y, z = _CAMERA.base_from_camera.inverse().apply(ground).T
    lens = _CAMERA.lens
    return Lane(0.9, np.column_stack([lens.cx + lens.fx * x / z, lens.cy + lens.fy * y / z]))
