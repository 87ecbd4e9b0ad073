"""A `DetectionSet` as `lanestack_msgs/DetectionArray`."""

from contextlib import suppress

from lanestack_core.camera import Camera
from lanestack_core.detections import Detection, DetectionSet
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import header_fields, read_time
from lanestack_core.ros.lanes import camera_fields, read_camera

_EDGES = ("left", "top", "right", "bottom")


def detections_fields(found: DetectionSet, frame_id: str) -> Fields:
    return {
        "header": header_fields(found.stamp_ns, frame_id),
        "camera": camera_fields(found.camera) if found.camera else {},
        "detections": [
            {"label": each.label, "score": each.score, **dict(zip(_EDGES, each.box, strict=True))}
            for each in found.detections
        ],
    }


def skipped_fields(stamp_ns: int, frame_id: str) -> Fields:
    return {"header": header_fields(stamp_ns, frame_id), "skipped": True}


def read_detections(message: Message) -> DetectionSet | None:
    """None if the frame was skipped, or its camera makes no sense."""
    camera: Camera | None = None
    if message.camera.name:
        with suppress(ValueError):
            camera = read_camera(message.camera)
    if message.skipped or (message.camera.name and not camera):
        return None
    found = (
        Detection(each.label, each.score, (each.left, each.top, each.right, each.bottom)) for each in message.detections
    )
    return DetectionSet(read_time(message.header.stamp), camera, tuple(found))
