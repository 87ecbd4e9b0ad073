"""The axes that REP 103 and common drivers give a frame by the end of its name."""

import numpy as np

from lanestack_core.camera import BODY_FROM_OPTICAL
from lanestack_core.pose import Pose

_UP_FROM_DOWN = Pose(np.diag([1.0, -1.0, -1.0]))
_ENU_FROM_NED = Pose(np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]]))


def upright_from(frame_id: str, is_world: bool) -> Pose | None:
    """The turn to axes with z up, or None where the name says nothing of them."""
    if frame_id.endswith(("_optical", "_optical_frame")):
        return BODY_FROM_OPTICAL
    if frame_id.endswith(("_ned", "_frd")):
        return _ENU_FROM_NED if is_world and frame_id.endswith("_ned") else _UP_FROM_DOWN
    return None
