"""Our car: a bicycle model behind slow actuators, which rides on the world's ground."""

import math
from collections import deque
from collections.abc import Callable

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from drive_sim.actor import Actor
from drive_sim.generate.dice import Dice
from lanestack_core.arrays import Array
from lanestack_core.command import DriveCommand
from lanestack_core.pose import Pose
from lanestack_core.vehicle import Vehicle

Ground = Callable[[Array], tuple[Array, Array]]

EGO_ID = 0
_HEIGHT_M = 1.5
_TRACK_SHARE = 0.85  # of the body's width, between the middles of the tyres
_GRIP_MPS2 = 8.0
_SPEED_RESPONSE_S = 0.25
_DIVE_RAD_PER_MPS2, _LEAN_RAD_PER_MPS2 = 0.004, 0.007


class Dynamics(BaseModel):
    """How the car answers commands. The stack is told none of this. The limits are the vehicle file's."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    delay_s: float = Field(default=0.06, ge=0, le=2, description="Before a command has any effect")
    steering_lag_s: float = Field(default=0.15, gt=0, le=2, description="Time constant of the steering")
    pedal_lag_s: float = Field(default=0.2, gt=0, le=2, description="Time constant of the motor and the brakes")
    understeer_rad_per_mps2: float = Field(
        default=0.0025, ge=0, le=0.02, description="The extra steering that cornering takes"
    )
    max_steering_offset_rad: float = Field(
        default=0.004, ge=0, le=0.1, description="The wheels sit askew by up to this, by the seed"
    )


class Car:
    """`x`, `y` and `yaw` are the rear axle's, in the world's frame. It starts in a steady turn, and never reverses.

    `wheels` are (4, 2): rear left, rear right, front left, front right. Its speed controller goes by the wheels, as
    odometry does, and they show `wheel_scale` times the true speed.
    """

    def __init__(
        self,
        vehicle: Vehicle,
        dynamics: Dynamics,
        ground: Ground,
        seed: int,
        place: tuple[float, float, float],
        speed_mps: float,
        curvature: float = 0.0,
        wheel_scale: float = 1.0,
    ) -> None:
        self.vehicle, self._dynamics, self._ground = vehicle, dynamics, ground
        self._wheel_scale = wheel_scale
        self.x, self.y, self.yaw = place
        self.speed, self.acceleration, self.yaw_rate = speed_mps, 0.0, speed_mps * curvature
        self._askew_rad = Dice(f"car {seed}").uniform(-1, 1) * dynamics.max_steering_offset_rad
        self.steering_rad = math.atan(curvature * self._effective_wheelbase_m()) - self._askew_rad
        self._obeyed = DriveCommand(0, self.steering_rad, speed_mps * wheel_scale)
        self._sent: deque[tuple[float, DriveCommand]] = deque()
        self._time_s = 0.0
        half_track = _TRACK_SHARE * vehicle.width_m / 2
        self._contacts = np.array([0, 0, 1, 1]) * vehicle.wheelbase_m + 1j * np.array([1, -1, 1, -1]) * half_track
        self._settle()

    @property
    def lateral_acceleration(self) -> float:
        return self.speed * self.yaw_rate

    @property
    def world_from_base(self) -> Pose:
        return Pose.from_euler(self.x, self.y, self.z, self.roll, self.pitch, self.yaw)

    @property
    def actor(self) -> Actor:
        """As the other road users see it."""
        vehicle = self.vehicle
        ahead_m = vehicle.length_m / 2 - vehicle.rear_overhang_m
        x, y = self.x + ahead_m * math.cos(self.yaw), self.y + ahead_m * math.sin(self.yaw)
        z = self.z - ahead_m * math.sin(self.pitch)
        size, motion = (vehicle.length_m, vehicle.width_m, _HEIGHT_M), (self.speed, self.acceleration, self.yaw_rate)
        return Actor(EGO_ID, "car", x, y, z, self.yaw, *size, *motion, self.pitch)

    def step(self, command: DriveCommand | None, dt_s: float) -> None:
        """Without a command, or with one that is not finite, the last one holds."""
        if command and math.isfinite(sum(vars(command).values())):
            self._sent.append((self._time_s + self._dynamics.delay_s, command))
        while self._sent and self._sent[0][0] < self._time_s + dt_s / 2:
            self._obeyed = self._sent.popleft()[1]
        self._time_s += dt_s
        self._steer(self._obeyed, dt_s)
        self._move(self._pedal(self._obeyed, dt_s), dt_s)
        self._settle()

    def _steer(self, command: DriveCommand, dt_s: float) -> None:
        wanted = _limited(command.steering_rad, self.vehicle.max_steering_rad)
        turn = (wanted - self.steering_rad) * -math.expm1(-dt_s / self._dynamics.steering_lag_s)
        rate = min(abs(command.steering_rate_radps) or math.inf, self.vehicle.max_steering_rate_radps)
        self.steering_rad += _limited(turn, rate * dt_s)

    def _pedal(self, command: DriveCommand, dt_s: float) -> float:
        """The distance covered. Asked for a speed of zero, the car brakes all the way, and does not creep up to it."""
        vehicle, before = self.vehicle, self.speed
        target = min(command.speed_mps / self._wheel_scale, vehicle.max_speed_mps)
        wanted = (target - before) / _SPEED_RESPONSE_S if target > 0 else -math.inf
        wanted = _limited(wanted, abs(command.acceleration_mps2) or math.inf)
        wanted = min(max(wanted, -vehicle.max_braking_mps2), vehicle.max_acceleration_mps2)
        change = (wanted - self.acceleration) * -math.expm1(-dt_s / self._dynamics.pedal_lag_s)
        self.acceleration += _limited(change, (abs(command.jerk_mps3) or math.inf) * dt_s)
        self.speed = max(before + self.acceleration * dt_s, 0.0)
        if self.speed == 0:
            self.acceleration = 0.0
        return (before + self.speed) / 2 * dt_s

    def _move(self, distance_m: float, dt_s: float) -> None:
        curvature = math.tan(self.steering_rad + self._askew_rad) / self._effective_wheelbase_m()
        turn = _limited(curvature, _GRIP_MPS2 / max(self.speed**2, 1e-6)) * distance_m
        self.x += distance_m * math.cos(self.yaw + turn / 2)
        self.y += distance_m * math.sin(self.yaw + turn / 2)
        self.yaw, self.yaw_rate = math.remainder(self.yaw + turn, math.tau), turn / dt_s

    def _effective_wheelbase_m(self) -> float:
        return self.vehicle.wheelbase_m + self._dynamics.understeer_rad_per_mps2 * self.speed**2

    def _settle(self) -> None:
        """The body lies on the plane through the wheels, dives as it brakes and leans out of a bend."""
        wheels = complex(self.x, self.y) + self._contacts * np.exp(1j * self.yaw)
        self.wheels: Array = np.column_stack([wheels.real, wheels.imag])
        heights, on_road = self._ground(self.wheels)
        rear_left, rear_right, front_left, front_right = map(float, heights)
        climb = (front_left + front_right - rear_left - rear_right) / (2 * self.vehicle.wheelbase_m)
        camber = (rear_left + front_left - rear_right - front_right) / (2 * _TRACK_SHARE * self.vehicle.width_m)
        self.z, self.on_road = (rear_left + rear_right) / 2, bool(on_road.all())
        self.pitch = -math.atan(climb) - _DIVE_RAD_PER_MPS2 * self.acceleration
        self.roll = math.atan(camber) + _LEAN_RAD_PER_MPS2 * self.lateral_acceleration


def _limited(value: float, limit: float) -> float:
    return min(max(value, -limit), limit)
