"""What a detector's look at one frame says of a place where it found nothing."""

from collections.abc import Sequence

import numpy as np

from lanestack_core.camera import Camera
from lanestack_core.detections import BOTTOM, LEFT, RIGHT, TOP
from lanestack_core.scene import RoadUser


def is_in_view(user: RoadUser, camera: Camera) -> bool:
    x, y = camera.project(np.array([user.x, user.y, user.height / 2]))
    return bool(0 <= x < camera.lens.width and 0 <= y < camera.lens.height)


def is_in_plain_view(user: RoadUser, camera: Camera, boxes: Sequence[Sequence[float]]) -> bool:
    """Not behind one of the road users that were found, which is one whose box reaches lower than its foot."""
    (x, y), (_, foot) = camera.project(np.array([[user.x, user.y, user.height / 2], [user.x, user.y, 0]]))
    is_hidden = any(box[LEFT] <= x <= box[RIGHT] and box[TOP] <= y and foot < box[BOTTOM] for box in boxes)
    return is_in_view(user, camera) and not is_hidden
