"""Wheel odometry and an IMU, with the errors of a production car's."""

import math

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from drive_sim.loop.car import Car
from lanestack_core.imu import GRAVITY_MPS2, Imu
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose


class MotionNoise(BaseModel):
    """Standard deviations. Biases and the error of scale are drawn once for a drive, and the rest for each sample."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    speed_scale: float = Field(default=0.005, ge=0, le=0.2, description="Of the wheels' size, as a share")
    speed_mps: float = Field(default=0.02, ge=0, le=5)
    gyro_bias_radps: float = Field(default=0.0005, ge=0, le=1)
    gyro_radps: float = Field(default=0.002, ge=0, le=1)
    accelerometer_bias_mps2: float = Field(default=0.03, ge=0, le=5)
    accelerometer_mps2: float = Field(default=0.05, ge=0, le=5)


class MotionSensors:
    """Odometry is reckoned on the level from the wheels' speed and the gyroscope, from the car's start. It drifts."""

    def __init__(self, noise: MotionNoise, seed: int) -> None:
        self._noise, self._random = noise, np.random.default_rng([seed, 1])
        self.wheel_scale = 1 + self._random.normal(0, noise.speed_scale)
        self._gyro_bias = self._random.normal(0, noise.gyro_bias_radps, 3)
        self._accelerometer_bias = self._random.normal(0, noise.accelerometer_bias_mps2, 3)
        self._position, self._heading = 0j, 0.0
        self._last: tuple[int, float, float, float] | None = None

    def read(self, stamp_ns: int, car: Car) -> tuple[Odometry, Imu]:
        speed = (
            max(car.speed * self.wheel_scale + self._random.normal(0, self._noise.speed_mps), 0.0) if car.speed else 0.0
        )
        last_ns, last_roll, last_pitch, last_speed = self._last or (stamp_ns, car.roll, car.pitch, speed)
        self._last = stamp_ns, car.roll, car.pitch, speed
        dt_s = (stamp_ns - last_ns) * 1e-9
        roll_rate, pitch_rate = ((car.roll - last_roll) / dt_s, (car.pitch - last_pitch) / dt_s) if dt_s else (0, 0)
        imu = self._imu(stamp_ns, car, roll_rate, pitch_rate)

        yaw_rate = float(imu.angular_velocity_radps[2]) if speed else 0.0
        self._position += (last_speed + speed) / 2 * dt_s * np.exp(1j * (self._heading + yaw_rate * dt_s / 2))
        self._heading += yaw_rate * dt_s
        cos, sin = math.cos(self._heading), math.sin(self._heading)  # `Pose.from_euler` is slow for every tick
        rotation = np.array([[cos, -sin, 0.0], [sin, cos, 0.0], [0.0, 0.0, 1.0]])
        odom_from_base = Pose(rotation, np.array([self._position.real, self._position.imag, 0.0]))
        return Odometry(stamp_ns, odom_from_base, speed, yaw_rate), imu

    def _imu(self, stamp_ns: int, car: Car, roll_rate: float, pitch_rate: float) -> Imu:
        sin, cos = math.sin(car.roll), math.cos(car.roll)
        up = np.array([-math.sin(car.pitch), sin * math.cos(car.pitch), cos * math.cos(car.pitch)])
        turning = np.array([roll_rate, cos * pitch_rate, -sin * pitch_rate]) + car.yaw_rate * up
        force = np.array([car.acceleration, car.speed * turning[2], -car.speed * turning[1]]) + GRAVITY_MPS2 * up
        return Imu(
            stamp_ns,
            turning + self._gyro_bias + self._random.normal(0, self._noise.gyro_radps, 3),
            force + self._accelerometer_bias + self._random.normal(0, self._noise.accelerometer_mps2, 3),
        )
