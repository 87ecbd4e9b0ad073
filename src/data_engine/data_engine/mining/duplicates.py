"""Events that would teach nothing new: the same triggers at the same place, in the same light and weather."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from data_engine.mining.clip import THUMBNAIL_SIZE, Clip, Event
from lanestack_core.arrays import Array

_SAME_PLACE_M, _SAME_HEADING_RAD = 8.0, 0.5
# Mean differences of two thumbnails, in levels of 255. Where places cannot be compared, only a copy is that close.
_ALIKE_AT_ONE_PLACE, _ALIKE_ANYWHERE = 8.0, 1.5
_REPEATED_SHARE = 0.75


def thumbnail(picture_bgr: Array) -> str:
    return cv2.resize(picture_bgr, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).tobytes().hex()


class SeenEvents:
    """With a `capacity`, the oldest are forgotten."""

    def __init__(self, events: Iterable[Event] = (), capacity: int | None = None) -> None:
        self._seen = deque(((event, _levels(event)) for event in events), capacity)

    def add(self, event: Event) -> None:
        self._seen.append((event, _levels(event)))

    def __contains__(self, event: Event) -> bool:
        levels = _levels(event)
        return any(
            (limit := _alike(event, other)) and cv2.norm(levels, known, cv2.NORM_L1) <= limit * levels.size
            for other, known in reversed(self._seen)
        )


def distinct(clips: Sequence[Clip]) -> list[bool]:
    """Which to keep. A clip goes if most of its events are in clips with more events, or in earlier ones."""
    seen, keep = SeenEvents(), [False] * len(clips)
    for index, clip in sorted(enumerate(clips), key=lambda pair: -len(pair[1].events)):
        if sum(event in seen for event in clip.events) < _REPEATED_SHARE * len(clip.events):
            keep[index] = True
            for event in clip.events:
                seen.add(event)
    return keep


def _levels(event: Event) -> Array:
    return np.frombuffer(bytes.fromhex(event.thumbnail), np.uint8)


def _alike(event: Event, other: Event) -> float:
    """How much their pictures may differ for `event` to repeat `other`, or 0 if it cannot."""
    if not event.triggers.keys() <= other.triggers.keys():
        return 0.0
    if not (event.place and other.place and event.place_frame == other.place_frame):
        return _ALIKE_ANYWHERE
    near = math.dist(event.place[:2], other.place[:2]) < _SAME_PLACE_M
    return _ALIKE_AT_ONE_PLACE * (near and math.cos(event.place[2] - other.place[2]) > math.cos(_SAME_HEADING_RAD))
