"""A road user, as anyone could see it. What its driver intends is not here."""

from dataclasses import dataclass
from typing import Literal

Label = Literal["car", "truck", "bicycle", "pedestrian"]


@dataclass(frozen=True)
class Actor:
    """A box in the world's frame, with (x, y, z) at the middle of its underside. It moves the way it faces.

    Units are metres, radians and seconds. Positive pitch looks down. `id` is never reused, and sets the look too.
    """

    id: int
    label: Label
    x: float
    y: float
    z: float
    yaw: float
    length: float
    width: float
    height: float
    speed: float = 0.0
    acceleration: float = 0.0
    yaw_rate: float = 0.0
    pitch: float = 0.0
