"""The curved lanelets inside junctions, and the crossings over their mouths."""

import cmath
import math
from typing import Any

import numpy as np

from drive_sim.maps.network import WALKING_MPS, End, Network
from drive_sim.maps.spine import straight
from lanestack_core.arrays import Array

CROSSING_APRON_M = 5.5  # the straight road that a crossing takes, after the stop line

_CROSSING_WIDTH_M = 3.5
_MIN_APRON_M = 0.5
_POINTS = 17
_TURNING_MPS2 = 2.5


def connect(
    network: Network, source: int, target: int, headings: tuple[float, float], apron_m: float = 0.0, **fields: Any
) -> int:
    """A lanelet from the end of one to the start of another, which is straight for `apron_m` at both ends."""
    before, after = network[source], network[target]
    left = _curve(before.left[-1], after.left[0], headings, apron_m)
    right = _curve(before.right[-1], after.right[0], headings, apron_m)
    limit_mps = min(max(before.speed_limit_mps, after.speed_limit_mps), _turning_speed_mps((left + right) / 2))
    id = network.add(left, right, kind=before.kind, speed_limit_mps=limit_mps, **fields)
    network.link(source, id, target)
    return id


def connect_pavements(network: Network, arms: list[End], apron_m: float) -> None:
    """Round each corner. Arms are listed anticlockwise."""
    for arm, following in zip(arms, arms[1:] + arms[:1], strict=True):
        for source, target in zip(arm.arriving_pavement, following.leaving_pavement, strict=True):
            connect(network, source, target, headings_between(arm, following), apron_m, left_marking="kerb")


def add_crossing(network: Network, end: End, **fields: Any) -> None:
    """From kerb to kerb, just beyond the end of a stretch."""
    middle = end.pose.ahead(CROSSING_APRON_M / 2).turned(math.pi / 2)
    spine = straight(middle.ahead(-end.section.kerb_offset_m), 2 * end.section.kerb_offset_m)
    left, right = spine.offset(_CROSSING_WIDTH_M / 2), spine.offset(-_CROSSING_WIDTH_M / 2)
    network.add(left, right, kind="crossing", speed_limit_mps=WALKING_MPS, **fields)


def headings_between(source: End, target: End) -> tuple[float, float]:
    return source.pose.heading, target.pose.turned_round().heading


def _curve(start: Array, end: Array, headings: tuple[float, float], apron_m: float) -> Array:
    """(N, 3) points: a straight, a cubic Bézier curve that in a turn is all but a circle's arc, and a straight."""
    out, onward = (cmath.rect(1, heading) for heading in headings)
    apron_m = max(apron_m, _MIN_APRON_M)
    first, last = complex(*start[:2]) + apron_m * out, complex(*end[:2]) - apron_m * onward
    angle, chord = cmath.phase(onward / out), last - first
    handle_m = abs(chord) / 3
    if abs(angle) > 0.5:
        before_apex_m, after_apex_m = -(chord / onward).imag / math.sin(angle), (chord / out).imag / math.sin(angle)
        tangent_m = min(before_apex_m, after_apex_m)
        first, last = first + (before_apex_m - tangent_m) * out, last - (after_apex_m - tangent_m) * onward
        handle_m = tangent_m * 4 / 3 * math.tan(angle / 4) / math.tan(angle / 2)
    t = np.linspace(0, 1, _POINTS)
    places = (1 - t) ** 2 * ((1 - t) * first + 3 * t * (first + handle_m * out))
    places += t**2 * (t * last + 3 * (1 - t) * (last - handle_m * onward))
    points = np.column_stack([places.real, places.imag, start[2] + t * (end[2] - start[2])])
    return np.vstack([start, points, end])


def _turning_speed_mps(centre: Array) -> float:
    chords = np.diff(centre[:, 0] + 1j * centre[:, 1])
    curvatures = 2 * np.abs(np.angle(chords[1:] / chords[:-1])) / (np.abs(chords[1:]) + np.abs(chords[:-1]))
    return math.sqrt(_TURNING_MPS2 / max(curvatures.max(), 1e-9))
