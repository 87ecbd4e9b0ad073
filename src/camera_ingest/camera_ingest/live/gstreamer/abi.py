"""What is used of GStreamer 1's C interface. A test compiles the structures and constants against its headers.

It is called directly because OpenCV's wheels lack GStreamer, OpenCV hides the buffers' times and the pipeline's
errors, and PyGObject has no wheels.
"""

import ctypes
from ctypes import POINTER, Structure, c_char_p, c_int, c_size_t, c_uint, c_uint32, c_uint64, c_void_p
from functools import cache
from threading import Lock
from typing import Any

STATE_NULL, STATE_PAUSED, STATE_PLAYING = 1, 3, 4
STATE_CHANGE_FAILURE, STATE_CHANGE_NO_PREROLL = 0, 3
MESSAGE_ERROR = 2
FORMAT_TIME = 3
MAP_READ = 1
PARSE_FLAG_FATAL_ERRORS = 1
BUFFER_FLAG_CORRUPTED = 256
CLOCK_TIME_NONE = 2**64 - 1


class GError(Structure):
    _fields_ = (("domain", c_uint32), ("code", c_int), ("message", c_char_p))


class GstMiniObject(Structure):
    _fields_ = (
        ("type", c_size_t),
        ("refcount", c_int),
        ("lockstate", c_int),
        ("flags", c_uint),
        ("_functions", c_void_p * 3),
        ("priv_uint", c_uint),
        ("priv_pointer", c_void_p),
    )


class GstBuffer(Structure):
    _fields_ = (
        ("mini_object", GstMiniObject),
        ("pool", c_void_p),
        *((name, c_uint64) for name in ("pts", "dts", "duration", "offset", "offset_end")),
    )


class GstMapInfo(Structure):
    _fields_ = (
        ("memory", c_void_p),
        ("flags", c_int),
        ("data", c_void_p),
        ("size", c_size_t),
        ("_rest", c_void_p * 9),
    )


_OBJECT, _ERROR, _INT = c_void_p, POINTER(POINTER(GError)), POINTER(c_int)

# The result, then the arguments.
_FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "g_error_free": (None, POINTER(GError)),
    "g_free": (None, c_void_p),
    "gst_app_sink_is_eos": (c_int, _OBJECT),
    "gst_app_sink_try_pull_sample": (_OBJECT, _OBJECT, c_uint64),
    "gst_bin_get_by_name": (_OBJECT, _OBJECT, c_char_p),
    "gst_buffer_map": (c_int, POINTER(GstBuffer), POINTER(GstMapInfo), c_int),
    "gst_buffer_unmap": (None, POINTER(GstBuffer), POINTER(GstMapInfo)),
    "gst_bus_pop_filtered": (_OBJECT, _OBJECT, c_int),
    "gst_caps_get_structure": (_OBJECT, _OBJECT, c_uint),
    "gst_element_factory_find": (_OBJECT, c_char_p),
    "gst_element_get_base_time": (c_uint64, _OBJECT),
    "gst_element_get_bus": (_OBJECT, _OBJECT),
    "gst_element_set_state": (c_int, _OBJECT, c_int),
    "gst_init": (None, c_void_p, c_void_p),
    "gst_message_parse_error": (None, _OBJECT, _ERROR, POINTER(c_void_p)),
    "gst_mini_object_unref": (None, _OBJECT),
    "gst_object_ref_sink": (_OBJECT, _OBJECT),
    "gst_object_unref": (None, _OBJECT),
    "gst_parse_launchv_full": (_OBJECT, POINTER(c_char_p), _OBJECT, c_int, _ERROR),
    "gst_pipeline_use_clock": (None, _OBJECT, _OBJECT),
    "gst_sample_get_buffer": (POINTER(GstBuffer), _OBJECT),
    "gst_sample_get_caps": (_OBJECT, _OBJECT),
    "gst_sample_get_segment": (_OBJECT, _OBJECT),
    "gst_segment_to_running_time": (c_uint64, _OBJECT, c_int, c_uint64),
    "gst_structure_get_fraction": (c_int, _OBJECT, c_char_p, _INT, _INT),
    "gst_structure_get_int": (c_int, _OBJECT, c_char_p, _INT),
    "gst_structure_get_name": (c_char_p, _OBJECT),
    "gst_structure_get_string": (c_char_p, _OBJECT, c_char_p),
    "gst_system_clock_obtain": (_OBJECT,),
    "gst_util_set_object_arg": (None, _OBJECT, c_char_p, c_char_p),
    "gst_version": (None, *[POINTER(c_uint)] * 4),
}
_loading = Lock()


def gstreamer() -> ctypes.CDLL:
    """The library, ready for use. Raises OSError where it is not installed."""
    with _loading:
        return _load()


def gstreamer_version() -> str:
    """Empty where GStreamer is not installed."""
    parts = [c_uint() for _ in range(4)]
    try:
        gstreamer().gst_version(*parts)
    except OSError:
        return ""
    return ".".join(str(part.value) for part in parts[:3])


@cache
def _load() -> ctypes.CDLL:
    library = ctypes.CDLL("libgstapp-1.0.so.0")  # its handle also finds the names of GStreamer's core and of GLib
    for name, (result, *arguments) in _FUNCTIONS.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    library.gst_init(None, None)
    return library
