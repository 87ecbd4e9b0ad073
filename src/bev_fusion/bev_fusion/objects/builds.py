"""What road users are like: round figures for the world's traffic, fitted to no recording."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array

RIDDEN = "ridden "  # before the label of a two-wheeler whose box includes its rider


def _outline(*rings: tuple[float, float, float]) -> Array:
    """(16, 3) shares of the length, width and height, from four rings of a half length, a half width and a height."""
    return np.array([(x * ahead, y * left, z) for x, y, z in rings for ahead in (1, -1) for left in (1, -1)])


_SALOON = _outline((0.35, 0.48, 0), (0.5, 0.4, 0.25), (0.42, 0.5, 0.55), (0.25, 0.38, 1))
_BLOCK = _outline((0.36, 0.48, 0), (0.5, 0.47, 0.15), (0.48, 0.5, 0.55), (0.42, 0.45, 1))
_CYCLE = _outline((0.32, 0.1, 0), (0.5, 0.1, 0.2), (0.2, 0.5, 0.65), (0.1, 0.2, 1))
_PERSON = _outline((0.4, 0.3, 0), (0.5, 0.35, 0.5), (0.3, 0.5, 0.75), (0.15, 0.15, 1))


class Build(NamedTuple):
    """`size` is length, width and height in metres, and `spread` the standard deviations of their logarithms."""

    size: tuple[float, float, float]
    spread: tuple[float, float, float]
    outline: Array


_CAR = Build((4.4, 1.8, 1.5), (0.1, 0.06, 0.08), _SALOON)
_VAN = Build((5.1, 1.95, 2.0), (0.12, 0.06, 0.12), _BLOCK)
_LORRY = Build((9.0, 2.5, 3.4), (0.35, 0.06, 0.13), _BLOCK)
_BUS = Build((11.5, 2.55, 3.2), (0.2, 0.04, 0.1), _BLOCK)

# Each label's builds, with their shares.
BUILDS = {
    "car": ((_CAR, 0.85), (_VAN, 0.15)),
    "truck": ((_LORRY, 0.45), (_VAN, 0.4), (_CAR, 0.15)),
    "bus": ((_BUS, 0.8), (_VAN, 0.2)),
    "trailer": ((_LORRY, 0.6), (_VAN, 0.4)),
    "bicycle": ((Build((1.75, 0.55, 1.05), (0.1, 0.25, 0.12), _CYCLE), 1.0),),
    "motorcycle": ((Build((2.0, 0.75, 1.2), (0.12, 0.25, 0.15), _CYCLE), 1.0),),
    RIDDEN + "bicycle": ((Build((1.75, 0.65, 1.72), (0.1, 0.25, 0.08), _CYCLE), 1.0),),
    RIDDEN + "motorcycle": ((Build((2.0, 0.8, 1.62), (0.12, 0.25, 0.08), _CYCLE), 1.0),),
    "pedestrian": (
        (Build((0.65, 0.65, 1.7), (0.3, 0.25, 0.06), _PERSON), 0.85),
        (Build((0.5, 0.5, 1.25), (0.3, 0.25, 0.18), _PERSON), 0.15),
    ),
}


class Kind(NamedTuple):
    """Labels that a detector mixes up. `agility` is the change of velocity in a second, along and across, in m/s."""

    name: str
    agility: tuple[float, float]
    top_speed_mps: float
    heights_m: tuple[float, float]
    longest_m: float


VEHICLE = Kind("vehicle", (2.0, 0.8), 70.0, (1.0, 4.8), 26.0)
TWO_WHEELER = Kind("two-wheeler", (1.5, 0.8), 70.0, (0.7, 2.4), 3.5)
WALKER = Kind("walker", (0.8, 0.8), 8.0, (0.6, 2.4), 2.0)
_THING = Kind("thing", (1.0, 1.0), 70.0, (0.0, 10.0), 30.0)
_KINDS = {
    **dict.fromkeys(("car", "truck", "bus", "trailer"), VEHICLE),
    **dict.fromkeys(("bicycle", "motorcycle"), TWO_WHEELER),
    "pedestrian": WALKER,
}


@lru_cache(maxsize=256)
def kind_of(label: str) -> Kind:
    return _KINDS.get(label.removeprefix(RIDDEN), _THING)
