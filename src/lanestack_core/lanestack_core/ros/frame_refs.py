"""Frames in a ring as `lanestack_msgs/FrameRef`."""

from lanestack_core.frame_ring import FrameRef
from lanestack_core.raw import RawFormat
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, read_time, time_fields

_SHARED = ("ring", "sequence", "height", "width", "encoding", "step")


def frame_ref_fields(ref: FrameRef, frame_id: str, raw: RawFormat, exposed_ns: int) -> Fields:
    return {
        "header": header_fields(ref.stamp_ns, frame_id),
        **{name: getattr(ref, name) for name in _SHARED},
        "raw_bits": raw.bits,
        "raw_alignment": raw.alignment,
        "exposed": time_fields(exposed_ns),
    }


def read_frame_ref(message: Message) -> FrameRef:
    return FrameRef(stamp_ns=read_time(message.header.stamp), **{name: getattr(message, name) for name in _SHARED})
