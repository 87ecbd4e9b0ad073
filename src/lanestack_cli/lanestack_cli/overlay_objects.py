"""The scene's road users, as boxes in the camera's picture."""

import math
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from lanestack_cli.lettering import text_width, write
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.drawing import Colour, road_user_colour, stroke
from lanestack_core.pose import Pose
from lanestack_core.scene import RoadUser

_CORNERS = np.array(list(product((-0.5, 0.5), (-0.5, 0.5), (0.0, 1.0))))
# A fisheye bends an edge, and the image's plane may cut it, so each has points along it.
_EDGES = np.array([np.linspace(a, b, 7) for a, b in combinations(_CORNERS, 2) if (a != b).sum() == 1])
_NAMED_FROM_PX = 22
_INK: Colour = (22, 16, 12)


def draw_road_users(canvas: Array, users: Sequence[RoadUser], camera: Camera) -> None:
    """`canvas` is the camera's picture, at any size. The nearer ones get their class, id and range."""
    scale = np.array([canvas.shape[1] / camera.lens.width, canvas.shape[0] / camera.lens.height])
    named = []
    for user in sorted(users, key=lambda each: -math.hypot(each.x, each.y)):
        base_from_user = Pose.from_euler(user.x, user.y, yaw=user.yaw)
        edges = (camera.project(base_from_user.apply(_EDGES * (user.length, user.width, user.height))) + 0.5) * scale
        shown = edges[((edges >= 0) & (edges < canvas.shape[1::-1])).all(axis=-1)]
        if not len(shown):
            continue
        colour = road_user_colour(user.label)
        for edge in edges:
            stroke(canvas, edge - 0.5, colour)
        (left, top), (right, bottom) = shown.min(axis=0), shown.max(axis=0)
        if bottom - top >= _NAMED_FROM_PX:
            named.append((user, (left + right) / 2, max(top - 11, 9)))
    _name(canvas, named[::-1])


def _name(canvas: Array, named: list[tuple[RoadUser, float, float]]) -> None:
    """Each at its pixel, unless an earlier name is in the way."""
    taken: list[tuple[float, float, float]] = []
    for user, x, y in named:
        name = f"{user.label} {user.id}, {math.hypot(user.x, user.y):.0f} m"
        half = text_width(name, 12) / 2
        if all(abs(x - at_x) > half + its_half + 8 or abs(y - at_y) > 16 for at_x, at_y, its_half in taken):
            taken.append((x, y, half))
            stroke(canvas, np.array([[x - half + 3, y], [x + half - 3, y]]), road_user_colour(user.label), 15)
            write(canvas, name, (x, y), 12, _INK, "centre")
