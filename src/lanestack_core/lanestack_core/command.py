"""What the follower asks of the vehicle."""

from dataclasses import dataclass


@dataclass(frozen=True)
class DriveCommand:
    """As `ackermann_msgs/AckermannDrive`: the front wheels' angle, positive to the left, and a speed to reach.

    The three rates limit how fast these are reached. They are absolute values, and zero means as quickly as possible.
    """

    stamp_ns: int
    steering_rad: float
    speed_mps: float
    acceleration_mps2: float = 0.0
    steering_rate_radps: float = 0.0
    jerk_mps3: float = 0.0
