"""Events that would teach nothing new: the same triggers at the same place, in the same light and weather."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import KDTree

from data_engine.mining.clip import THUMBNAIL_SIZE, Clip, Event
from lanestack_core.arrays import Array

_SAME_PLACE_M, _SAME_HEADING_RAD = 8.0, 0.5
# Mean differences of two thumbnails, in levels of 255. Where places cannot be compared, only a copy is that close.
_ALIKE_AT_ONE_PLACE, _ALIKE_ANYWHERE = 8.0, 1.5
_REPEATED_SHARE = 0.75
_BLOCKS = 12  # of a thumbnail. Their means differ by no more than its pixels do


def thumbnail(picture_bgr: Array) -> str:
    return cv2.resize(picture_bgr, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA).tobytes().hex()


def repeats(event: Event, other: Event) -> bool:
    if not event.triggers.keys() <= other.triggers.keys():
        return False
    limit = _ALIKE_ANYWHERE
    if event.place and other.place and event.place_frame == other.place_frame:
        limit, turn_rad = _ALIKE_AT_ONE_PLACE, math.remainder(event.place[2] - other.place[2], math.tau)
        if math.dist(event.place[:2], other.place[:2]) > _SAME_PLACE_M or abs(turn_rad) > _SAME_HEADING_RAD:
            return False
    levels = _levels(event)
    return cv2.norm(levels, _levels(other), cv2.NORM_L1) <= limit * levels.size


def distinct(clips: Sequence[Clip]) -> list[bool]:
    """Which to keep. A clip goes if most of its events are in clips with more events, or in earlier ones."""
    events = [(number, event) for number, clip in enumerate(clips) for event in clip.events]
    if not events:
        return [False] * len(clips)
    looks = KDTree([_blocks(event) for _, event in events])
    placed = [index for index, (_, event) in enumerate(events) if event.place]
    frames = {name: layer for layer, name in enumerate({event.place_frame for _, event in events})}
    places = KDTree(np.reshape([_point(events[index][1], frames) for index in placed], (-1, 3)))
    keep = [False] * len(clips)

    def is_known(event: Event) -> bool:
        near = looks.query_ball_point(_blocks(event), _ALIKE_ANYWHERE * _BLOCKS, p=1)
        if event.place:
            near += [placed[index] for index in places.query_ball_point(_point(event, frames), _SAME_PLACE_M)]
        return any(keep[events[index][0]] and repeats(event, events[index][1]) for index in near)

    for number, clip in sorted(enumerate(clips), key=lambda pair: -len(pair[1].events)):
        keep[number] = sum(map(is_known, clip.events)) < _REPEATED_SHARE * len(clip.events)
    return keep


def _levels(event: Event) -> Array:
    return np.frombuffer(bytes.fromhex(event.thumbnail), np.uint8)


def _blocks(event: Event) -> Array:
    return np.asarray(_levels(event).reshape(_BLOCKS, -1).mean(axis=1))


def _point(event: Event, frames: dict[str, int]) -> tuple[float, float, float]:
    """The third axis sets coordinate frames apart."""
    assert event.place
    return event.place[0], event.place[1], frames[event.place_frame] * 2 * _SAME_PLACE_M
