"""From the network's scores to a sentence. Whatever the scores are, it is one of the language, and a sound graph."""

import cmath
import math

import numpy as np

from bev_fusion.learned.lane_graph.language import (
    ENDS,
    FORKS,
    LONGEST_PLAIN_M,
    MERGES,
    PLAIN,
    SIGNAL,
    Link,
    Points,
    Token,
    write,
)
from bev_fusion.learned.lane_graph.table import (
    CHANCE,
    CLASSES,
    COS,
    HALF_WIDTH,
    HANDLES,
    IS_KEY,
    KIND,
    ROLES,
    SCORE,
    SIN,
    TARGET,
    X,
    Y,
)
from lanestack_core.arrays import Array
from lanestack_core.compiled import Curves, IndexTable, Stack, Table, Vector, inner, kernel

_LEAST_POINT, _LIKELY, _LAST_RESORT, _SURE_COLOUR = 0.3, 0.4, 0.15, 0.6
_SHORTEST_M, _LONGEST_M = 0.8, 80.0
_SOURCE, _COST = HANDLES.stop, HANDLES.stop + 1  # further columns of a link
_SPANS, _ROLES_FROM = tuple((each.start, each.stop) for each in CLASSES), ROLES.start


def decode(points: Array, links: Array) -> tuple[Points, list[Token]]:
    """`table` names their columns."""
    points, links = points.astype(float, order="C"), links.astype(float, order="C")
    poses, half_widths, attributes = _tidied(points)
    places, headings = poses.T
    table = Points(places, headings, half_widths, points[:, IS_KEY] > 0, points[:, ROLES], attributes)
    offers = _allowed(points, poses, links)
    chosen = _chosen(points, offers[np.lexsort((offers[:, _COST], offers[:, CHANCE] < _LIKELY))])
    ends, handles = chosen[:, [_SOURCE, TARGET, KIND]].astype(int).tolist(), chosen[:, HANDLES].tolist()
    return table, write(
        [Link(source, target, kind, (a, b)) for (source, target, kind), (a, b) in zip(ends, handles, strict=True)]
    )


@kernel
def _tidied(points: Table) -> tuple[Curves, Vector, IndexTable]:
    """Clears the rows of what does not exist. Returns each one's place and heading, half width and attributes."""
    poses, half_widths = np.empty((len(points), 2), np.complex128), np.empty(len(points))
    attributes = np.zeros((len(points), len(_SPANS)), np.int64)
    for row, point in enumerate(points):
        if not (math.isfinite(point.sum()) and point[SCORE] >= _LEAST_POINT):
            point[:] = 0
        poses[row, 0], poses[row, 1] = complex(point[X], point[Y]), cmath.rect(1.0, math.atan2(point[SIN], point[COS]))
        half_widths[row] = min(max(point[HALF_WIDTH], 0.5), 4)
        for attribute, (start, stop) in enumerate(_SPANS):
            likeliest = point[start:stop].argmax()
            attributes[row, attribute] = likeliest * (attribute != SIGNAL or point[start + likeliest] >= _SURE_COLOUR)
    return poses, half_widths, attributes


@kernel
def _allowed(points: Table, poses: Curves, links: Stack) -> Table:
    """The links that make sense, each with its source and its cost."""
    offers, count = np.empty((links.shape[0] * links.shape[1], _COST + 1)), 0
    for source in range(len(links)):
        for link in links[source]:
            if not (points[source, SCORE] and link[CHANCE] >= _LAST_RESORT and math.isfinite(link.sum())):
                continue
            target, is_plain = int(link[TARGET]), int(link[KIND]) == PLAIN
            if not (0 <= target < len(points) and points[target, SCORE]):
                continue
            chord = poses[target, 0] - poses[source, 0]
            length, ahead = abs(chord), min((chord / poses[source, 1]).real, (chord / poses[target, 1]).real)
            if is_plain:
                fits = length < LONGEST_PLAIN_M and ahead > length / 2
            else:
                fits = length < _LONGEST_M and ahead > 0 and min(points[source, IS_KEY], points[target, IS_KEY]) > 0
            if fits and length > _SHORTEST_M:
                offer, count = offers[count], count + 1
                for column, value in enumerate(link):
                    offer[column] = value if column <= KIND else min(max(value, 0.05), 1)
                # A point further along scores as well as the next one, in case that is missed. The nearest wins.
                offer[_SOURCE], offer[_COST] = source, (length if is_plain else 1) / link[CHANCE]
    return offers[:count]


@kernel
def _chosen(points: Table, offers: Table) -> Table:
    """In their order. A lane forks and merges only at key points that have that role."""
    is_left, is_reached = np.zeros(len(points), np.bool_), np.zeros(len(points), np.bool_)
    is_chosen = np.zeros(len(offers), np.bool_)
    for row, offer in enumerate(offers):
        source, target = int(offer[_SOURCE]), int(offer[TARGET])
        if offer[CHANCE] < _LIKELY and (is_left[source] or _has_role(points[source], ENDS)):
            continue
        may_leave = not is_left[source] or _has_role(points[source], FORKS)
        may_reach = not is_reached[target] or _has_role(points[target], MERGES)
        if int(offer[KIND]) != PLAIN or (may_leave and may_reach):
            is_chosen[row] = is_left[source] = is_reached[target] = True
    return offers[is_chosen]


@inner
def _has_role(point: Vector, role: int) -> bool:
    return point[IS_KEY] > 0 and point[_ROLES_FROM + role] > 0.5  # type: ignore[no-any-return]
