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
