"""Which of a bag's topics are the camera's and the odometry's."""

import re
from collections.abc import Mapping
from pathlib import Path

from lanestack_core.bags import BagFile
from lanestack_core.errors import InputError
from lanestack_core.graph import SHARED_TOPICS, topics
from lanestack_core.ros.geometry import read_frame_id

_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_INFO_TYPE = "sensor_msgs/msg/CameraInfo"
_IMAGE_PROC = ("image_raw", "image_color", "image_mono", "image_rect_color", "image_rect")  # one camera's, best first
_NO_PICTURE = re.compile("^/viz/|depth|disparity|confidence", re.IGNORECASE)
_MAX_LISTED = 200


def choose_image_topic(
    bag: Path, types: Mapping[str, str], wanted: str, camera_name: str, silent: Mapping[str, str] | None = None
) -> str:
    """`types` maps each topic that has messages to its type, and `silent` the others."""
    images = [name for name, type_name in types.items() if type_name in _IMAGE_TYPES]
    if not images:
        without = f"; and no message on {_listed(silent)}" if silent else ""
        raise InputError(bag, f"has no camera topic; it holds {_listed(types) or 'no message'}{without}")
    if wanted:
        found = [name for suffix in ("", "/compressed") for name in images if _same(name, wanted + suffix)]
        if not found:
            raise InputError(bag, f"has no images on {wanted}; it has them on {', '.join(sorted(images))}")
        return found[0]
    cameras = list({_camera_of(name): name for name in sorted(images, key=_rank, reverse=True)}.values())
    pictures = [name for name in cameras if not _NO_PICTURE.search(name)]
    named = [name for name in pictures if camera_name in name.split("/")]
    for candidates in (named, pictures, cameras):
        if len(candidates) == 1:
            return candidates[0]
    raise InputError(bag, f"has several cameras: pass --topic with one of {', '.join(sorted(pictures or cameras))}")


def choose_camera_info_topic(types: Mapping[str, str], image_topic: str) -> str | None:
    """Beside the image, by the convention of image_transport, or below it."""
    names = (topics(image_topic)["camera_info"].name, f"{image_topic.removesuffix('/compressed')}/camera_info")
    return next((name for name in names if types.get(name) == _INFO_TYPE), None)


def camera_info_of_the_same_frame(bag: BagFile, image_topic: str) -> str | None:
    """The one topic that is no other camera's by its name, and has the images' frame."""
    taken = {choose_camera_info_topic(bag.types, name) for name, kind in bag.types.items() if kind in _IMAGE_TYPES}
    free = [name for name, kind in bag.types.items() if kind == _INFO_TYPE and name not in taken]
    frame_id = free and _frame_id(bag, image_topic)
    found = [name for name in free[:_MAX_LISTED] if frame_id and _frame_id(bag, name) == frame_id]
    return found[0] if len(found) == 1 else None


def odometry_topics(types: Mapping[str, str], wanted: str = "") -> list[str]:
    """The wanted one or `/odom` if the bag has it, or else every topic of its type."""
    odometry = SHARED_TOPICS["odometry"]
    found = sorted(name for name, type_name in types.items() if type_name == odometry.type)
    return [name for name in found if _same(name, wanted or odometry.name)][:1] or found


def transform_topics(types: Mapping[str, str], role: str) -> list[str]:
    """`/tf` or `/tf_static`, or else the like of a robot with a namespace."""
    shared = SHARED_TOPICS[role]
    found = [name for name, kind in types.items() if kind == shared.type and f"/{name}".endswith(shared.name)]
    return [shared.name] if shared.name in found else found


def _same(name: str, other: str) -> bool:
    return name.strip("/") == other.strip("/")


def _camera_of(topic: str) -> tuple[str, str]:
    """An image, its compressed twin and what image_proc makes of it are one camera's."""
    folder, _, name = topic.removesuffix("/compressed").rpartition("/")
    return folder, "" if name in _IMAGE_PROC else name


def _rank(topic: str) -> tuple[int, bool]:
    name = topic.removesuffix("/compressed").rpartition("/")[2]
    return _IMAGE_PROC.index(name) if name in _IMAGE_PROC else 0, topic.endswith("/compressed")


def _frame_id(bag: BagFile, topic: str) -> str:
    return read_frame_id(message.header.frame_id) if (message := bag.first(topic)) else ""


def _listed(types: Mapping[str, str]) -> str:
    listed = ", ".join(f"{name} ({type_name})" for name, type_name in sorted(types.items())[:_MAX_LISTED])
    return listed + (f" and {len(types) - _MAX_LISTED} more" if len(types) > _MAX_LISTED else "")
