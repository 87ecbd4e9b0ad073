"""Road users for RViz."""

import math
from collections.abc import Iterator

from lanestack_core.drawing import road_user_colour
from lanestack_core.ros import Fields
from lanestack_core.ros.geometry import flat_pose_fields
from lanestack_core.ros.markers import line_marker, text_marker
from lanestack_core.scene import RoadUser

_CUBE = 1


def road_user_markers(user: RoadUser) -> Iterator[Fields]:
    """Its box and name, and its paths, which are fainter where they are less likely."""
    blue, green, red = (channel / 255 for channel in road_user_colour(user.label))
    yield {
        "ns": "objects",
        "type": _CUBE,
        "pose": flat_pose_fields(user.x, user.y, user.yaw, user.height / 2),
        "scale": {"x": user.length, "y": user.width, "z": user.height},
        "color": {"r": red, "g": green, "b": blue, "a": 0.8},
    }
    name = text_marker(f"{user.label} {user.id}", user.x, user.y, (1.0, 1.0, 1.0, 0.9))
    yield name | {"ns": "object_names", "pose": flat_pose_fields(user.x, user.y, z=user.height + 0.6)}
    for path in user.paths:
        if len(path.points) > 1 and math.dist(path.points[0], path.points[-1]) > 0.1:
            yield line_marker(path.points, 0.2, (red, green, blue, 0.2 + 0.8 * path.probability)) | {
                "ns": "predictions"
            }
