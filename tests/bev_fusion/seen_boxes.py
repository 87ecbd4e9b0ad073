"""The boxes that a perfect detector would give, by projecting the surface of a shape that the lifting does not know."""

import math
from itertools import product

import numpy as np

from lanestack_core.camera import Camera, mount
from lanestack_core.detections import Detection
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.scene import RoadUser

SIZES = {"car": (4.4, 1.8, 1.5), "truck": (9.0, 2.5, 3.4), "pedestrian": (0.6, 0.6, 1.7)}
FRONT = Camera("front", Lens.from_field_of_view(1280, 720, math.radians(80)), mount(1.8, 0, 1.5))

_GRID = np.array(list(product(np.linspace(-0.5, 0.5, 21), np.linspace(-0.5, 0.5, 5), np.linspace(0, 1, 7))))
_SHAPE = _GRID * np.column_stack([1 - 0.3 * _GRID[:, 2] ** 3, 1 - 0.15 * _GRID[:, 2] ** 3, np.ones(len(_GRID))])


def user(x, y, label="car", yaw=0.0, scale=1.0, **others):
    return RoadUser(0, label, x, y, yaw, *np.multiply(SIZES[label], scale), **others)


def box_of(true, camera=FRONT, score=0.99):
    """None if it is out of the picture."""
    size = (true.length, true.width, true.height)
    pixels = camera.project(Pose.from_euler(true.x, true.y, yaw=true.yaw).apply(_SHAPE * size))
    last = np.array([camera.lens.width, camera.lens.height]) - 1
    inside = pixels[((pixels >= 0) & (pixels <= last)).all(axis=1)]
    if len(inside) < 20:
        return None
    low, high = inside.min(axis=0), inside.max(axis=0)
    low = np.where(np.nanmin(pixels, axis=0) < 0, 0, low)
    high = np.where(np.nanmax(pixels, axis=0) > last, last, high)
    return Detection(true.label, score, (*low.tolist(), *high.tolist()))
