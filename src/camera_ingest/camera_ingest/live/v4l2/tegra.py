"""Where the driver of a Jetson's CSI and GMSL cameras departs from V4L2, going by the source of Jetson Linux 36.4."""

from ctypes import pointer

from camera_ingest.live.v4l2 import abi
from camera_ingest.live.v4l2.device import Device

ROW_ALIGNMENT = 64  # bytes that the capture engine needs, though the driver offers less
CID_FRAME_RATE, CID_BYPASS_MODE = 0x9A200B, 0x9A2064
_RATE_FACTOR = 1_000_000  # `framerate_factor` in NVIDIA's device trees


def is_tegra(device: Device) -> bool:
    return device.driver == "tegra-video"


def leave_bypass(device: Device) -> None:
    """Argus leaves a camera in bypass mode, in which it streams without ever filling a buffer."""
    device.call_if_supported(abi.VIDIOC_S_CTRL, abi.control(CID_BYPASS_MODE, 0))


def set_rate(device: Device, rate_hz: float) -> None:
    """VIDIOC_S_PARM changes nothing. This control does, but only while the sensor is streaming."""
    control = abi.ext_control(id=CID_FRAME_RATE, value64=round(rate_hz * _RATE_FACTOR))
    device.call_if_supported(abi.VIDIOC_S_EXT_CTRLS, abi.ext_controls(count=1, controls=pointer(control)))
