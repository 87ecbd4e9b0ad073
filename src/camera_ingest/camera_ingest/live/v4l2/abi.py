"""What is used of linux/videodev2.h, under its own names less `V4L2_`. A test compiles all of it against the header."""

from ctypes import POINTER, Structure, Union, c_char, c_int, c_int32, c_int64, c_long, c_ulong, c_void_p, sizeof
from ctypes import c_uint8 as u8
from ctypes import c_uint16 as u16
from ctypes import c_uint32 as u32
from typing import Any

CAP_VIDEO_CAPTURE = 0x1
CAP_VIDEO_CAPTURE_MPLANE = 0x1000
CAP_VIDEO_M2M_MPLANE = 0x4000
CAP_VIDEO_M2M = 0x8000
CAP_META_CAPTURE = 0x800000
CAP_STREAMING = 0x4000000
CAP_DEVICE_CAPS = 0x80000000
BUF_TYPE_VIDEO_CAPTURE = 1
BUF_TYPE_VIDEO_CAPTURE_MPLANE = 9
BUF_FLAG_ERROR = 0x40
BUF_FLAG_TSTAMP_SRC_SOE = 0x10000
MEMORY_MMAP = 1
FIELD_NONE = 1
FRMSIZE_TYPE_DISCRETE = 1
FRMIVAL_TYPE_DISCRETE = 1


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


def _define(name: str, *fields: tuple[str, Any], base: type = Structure, **options: Any) -> Any:
    return type(name, (base,), {"_fields_": fields, **options})


def _union(*fields: tuple[str, Any]) -> Any:
    return _define("union", *fields, base=Union)


capability = _define(
    "v4l2_capability",
    ("driver", c_char * 16),
    *_fields(c_char * 32, "card bus_info"),
    *_fields(u32, "version capabilities device_caps"),
    ("reserved", u32 * 3),
)
fmtdesc = _define(
    "v4l2_fmtdesc",
    *_fields(u32, "index type flags"),
    ("description", c_char * 32),
    ("pixelformat", u32),
    ("_rest", u32 * 4),
)
fract = _define("v4l2_fract", *_fields(u32, "numerator denominator"))
frmsize_discrete = _define("v4l2_frmsize_discrete", *_fields(u32, "width height"))
frmsize_stepwise = _define(
    "v4l2_frmsize_stepwise", *_fields(u32, "min_width max_width step_width min_height max_height step_height")
)
frmsizeenum = _define(
    "v4l2_frmsizeenum",
    *_fields(u32, "index pixel_format type"),
    ("_either", _union(("discrete", frmsize_discrete), ("stepwise", frmsize_stepwise))),
    ("reserved", u32 * 2),
    _anonymous_=["_either"],
)
frmival_stepwise = _define("v4l2_frmival_stepwise", *_fields(fract, "min max step"))
frmivalenum = _define(
    "v4l2_frmivalenum",
    *_fields(u32, "index pixel_format width height type"),
    ("_either", _union(("discrete", fract), ("stepwise", frmival_stepwise))),
    ("reserved", u32 * 2),
    _anonymous_=["_either"],
)
pix_format = _define(
    "v4l2_pix_format", *_fields(u32, "width height pixelformat field bytesperline sizeimage"), ("_rest", u32 * 6)
)
plane_pix_format = _define("v4l2_plane_pix_format", *_fields(u32, "sizeimage bytesperline"), ("reserved", u16 * 6))
pix_format_mplane = _define(
    "v4l2_pix_format_mplane",
    *_fields(u32, "width height pixelformat field colorspace"),
    ("plane_fmt", plane_pix_format * 8),
    ("num_planes", u8),
    ("_rest", u8 * 11),
)
# One of the union's other members holds pointers, and so aligns it.
format_ = _define(
    "v4l2_format",
    ("type", u32),
    ("fmt", _union(("pix", pix_format), ("pix_mp", pix_format_mplane), ("raw_data", u8 * 200), ("_align", c_void_p))),
)
captureparm = _define(
    "v4l2_captureparm", *_fields(u32, "capability capturemode"), ("timeperframe", fract), ("_rest", u32 * 6)
)
streamparm = _define(
    "v4l2_streamparm", ("type", u32), ("parm", _union(("capture", captureparm), ("raw_data", u8 * 200)))
)
requestbuffers = _define("v4l2_requestbuffers", *_fields(u32, "count type memory"), ("_rest", u32 * 2))
plane = _define(
    "v4l2_plane",
    *_fields(u32, "bytesused length"),
    ("m", _union(("mem_offset", u32), ("userptr", c_ulong))),
    ("data_offset", u32),
    ("reserved", u32 * 11),
)
timeval = _define("timeval", *_fields(c_long, "tv_sec tv_usec"))
buffer = _define(
    "v4l2_buffer",
    *_fields(u32, "index type bytesused flags field"),
    ("timestamp", timeval),
    ("timecode", u32 * 4),
    *_fields(u32, "sequence memory"),
    ("m", _union(("offset", u32), ("planes", POINTER(plane)))),
    ("length", u32),
    ("_rest", u32 * 2),
)
control = _define("v4l2_control", ("id", u32), ("value", c_int32))
ext_control = _define(
    "v4l2_ext_control", *_fields(u32, "id size reserved2"), ("value64", c_int64), _pack_=1, _layout_="ms"
)
ext_controls = _define(
    "v4l2_ext_controls",
    *_fields(u32, "which count error_idx request_fd reserved"),
    ("controls", POINTER(ext_control)),
)

_WRITE, _READ = 1, 2


def _request(number: int, argument: Any, direction: int = _READ | _WRITE) -> int:
    return direction << 30 | sizeof(argument) << 16 | ord("V") << 8 | number


VIDIOC_QUERYCAP = _request(0, capability, _READ)
VIDIOC_ENUM_FMT = _request(2, fmtdesc)
VIDIOC_G_FMT = _request(4, format_)
VIDIOC_S_FMT = _request(5, format_)
VIDIOC_REQBUFS = _request(8, requestbuffers)
VIDIOC_QUERYBUF = _request(9, buffer)
VIDIOC_QBUF = _request(15, buffer)
VIDIOC_DQBUF = _request(17, buffer)
VIDIOC_STREAMON = _request(18, c_int, _WRITE)
VIDIOC_G_PARM = _request(21, streamparm)
VIDIOC_S_PARM = _request(22, streamparm)
VIDIOC_S_CTRL = _request(28, control)
VIDIOC_S_EXT_CTRLS = _request(72, ext_controls)
VIDIOC_ENUM_FRAMESIZES = _request(74, frmsizeenum)
VIDIOC_ENUM_FRAMEINTERVALS = _request(75, frmivalenum)


def fourcc(code: str) -> int:
    return int.from_bytes(code.ljust(4).encode(), "little")


def fourcc_name(number: int) -> str:
    """The top bit marks a big-endian twin."""
    return (number & 0x7FFFFFFF).to_bytes(4, "little").decode(errors="replace").strip() + "-BE" * (number >> 31)
