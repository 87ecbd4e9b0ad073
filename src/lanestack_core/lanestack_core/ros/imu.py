"""An `Imu` reading as `sensor_msgs/Imu`."""

from lanestack_core.imu import Imu
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, read_time, read_vector

_NOT_MEASURED = [-1.0] + [0.0] * 8


def imu_fields(imu: Imu) -> Fields:
    return {
        "header": header_fields(imu.stamp_ns),
        "orientation": {"w": 1.0},
        "orientation_covariance": _NOT_MEASURED,
        "angular_velocity": dict(zip("xyz", imu.angular_velocity_radps, strict=True)),
        "linear_acceleration": dict(zip("xyz", imu.acceleration_mps2, strict=True)),
    }


def read_imu(message: Message) -> Imu:
    stamp_ns = read_time(message.header.stamp)
    return Imu(stamp_ns, read_vector(message.angular_velocity), read_vector(message.linear_acceleration))
