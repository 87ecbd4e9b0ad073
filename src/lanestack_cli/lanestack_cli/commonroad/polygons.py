"""Polygons, convex or not, as (N,) complex corners x + iy."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from lanestack_core.arrays import Array

_CORNERS = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j]) / 2
_SPARE_M2 = 2.0  # a box may cover this much beside its polygon


class Box(NamedTuple):
    centre: complex
    yaw: float
    length: float
    width: float

    def corners(self) -> Array:
        local = _CORNERS.real * self.length + 1j * _CORNERS.imag * self.width
        return np.asarray(self.centre + local * cmath.rect(1, self.yaw))

    def facing(self, yaw: float) -> "Box":
        """The same ground, with its front on the side that is nearest to this heading."""
        quarters = round((yaw - self.yaw) / (math.pi / 2))
        sides = (self.width, self.length) if quarters % 2 else (self.length, self.width)
        return Box(self.centre, self.yaw + quarters * math.pi / 2, *sides)


def as_complex(points: Array) -> Array:
    return np.asarray(points[..., 0] + 1j * points[..., 1])


def as_points(values: Array) -> Array:
    return np.stack([values.real, values.imag], axis=-1)


def centroid(polygon: Array) -> complex:
    local = polygon - polygon[0]
    areas = _cross(local, np.roll(local, -1))
    if abs(areas.sum()) < 1e-12:
        return complex(polygon.mean())
    return complex(polygon[0] + (areas * (local + np.roll(local, -1))).sum() / (3 * areas.sum()))


def contains(polygon: Array, points: Array) -> Array:
    """(M,) for (M,) points: a ray from inside crosses an odd number of sides."""
    inside = np.ones(len(points), bool)
    for axis in (np.real, np.imag):
        inside &= (axis(points) >= axis(polygon).min()) & (axis(points) <= axis(polygon).max())
    starts = polygon - points[inside, None]
    ends = np.roll(starts, -1, axis=1)
    crossed = ((starts.imag > 0) != (ends.imag > 0)) & ((_cross(starts, ends) > 0) == (ends.imag > 0))
    inside[inside] = crossed.sum(axis=1) % 2 == 1
    return inside


def distances(polygon: Array, points: Array) -> Array:
    """(M,) for (M,) points, and 0 inside."""
    sides, offsets = np.roll(polygon, -1) - polygon, points[:, None] - polygon
    shares = ((offsets * sides.conj()).real / np.maximum(np.abs(sides) ** 2, 1e-18)).clip(0, 1)
    return np.where(contains(polygon, points), 0.0, np.abs(offsets - shares * sides).min(axis=1))


def overlap(one: Array, other: Array) -> bool:
    sides, other_sides = (np.roll(one, -1) - one)[:, None], np.roll(other, -1) - other
    between = other - one[:, None]
    crossing = (_cross(sides, between) * _cross(sides, between + other_sides) < 0) & (
        _cross(other_sides, between) * _cross(other_sides, between - sides) < 0
    )
    return bool(crossing.any() or contains(one, other).any() or contains(other, one).any())


def covering_boxes(polygon: Array, halvings: int) -> list[Box]:
    """One box round a bent barrier would cover the road inside the bend, so a loose box is halved, so many times."""
    (x, y), (length, width), degrees = cv2.minAreaRect(as_points(polygon - polygon[0]).astype(np.float32))
    box = Box(complex(x, y) + polygon[0], math.radians(degrees), length, width)
    if not halvings or length * width - _area(polygon) < _SPARE_M2:
        return [box.facing(0.0)]
    along = cmath.rect(1, box.yaw) * (1 if length > width else 1j)
    halves = [_clipped(polygon, box.centre, way * along) for way in (1, -1)]
    return [
        box for half in halves if len(half) > 2 and _area(half) > 1e-6 for box in covering_boxes(half, halvings - 1)
    ]


def _clipped(polygon: Array, origin: complex, direction: complex) -> Array:
    """The part that lies this way from the origin."""
    ahead = ((polygon - origin) / direction).real
    next_ahead, sides = np.roll(ahead, -1), np.roll(polygon, -1) - polygon
    cut = ahead * next_ahead < 0
    cuts = polygon + sides * ahead / np.where(cut, ahead - next_ahead, 1)
    return np.asarray(np.column_stack([polygon, cuts])[np.column_stack([ahead >= 0, cut])])


def _area(polygon: Array) -> float:
    local = polygon - polygon[0]
    return abs(float(_cross(local, np.roll(local, -1)).sum())) / 2


def _cross(one: Array, other: Array) -> Array:
    return np.asarray(one.real * other.imag - one.imag * other.real)
