"""A reading of the gyroscopes and accelerometers."""

from dataclasses import dataclass

from lanestack_core.arrays import Array

GRAVITY_MPS2 = 9.80665


@dataclass(frozen=True, eq=False)
class Imu:
    """(3,) vectors in `base_link`. At rest on the level, the acceleration is GRAVITY_MPS2 upwards (REP 145)."""

    stamp_ns: int
    angular_velocity_radps: Array
    acceleration_mps2: Array

    def turned(self, base_from_sensor: Array) -> "Imu":
        """A reading along a sensor's own axes, given its (3, 3) rotation."""
        return Imu(
            self.stamp_ns, base_from_sensor @ self.angular_velocity_radps, base_from_sensor @ self.acceleration_mps2
        )
