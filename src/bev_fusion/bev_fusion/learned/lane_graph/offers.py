"""One frame's points and links, out of the network's tables and, with the remembered key points, back into such."""

import math

import numpy as np

from bev_fusion.learned.lane_graph.language import KINDS, LONGEST_PLAIN_M, ONWARD, PLAIN, USUAL_HANDLE
from bev_fusion.learned.lane_graph.table import CHANCE, COLUMNS, COS, HANDLES, IS_KEY, KIND, SCORE, SIN, TARGET, X, Y
from lanestack_core.compiled import Indices, Stack, Table, Vector, inner, kernel

LEADS_ON, IS_REACHED = COLUMNS, COLUMNS + 1  # further columns of a point: the chances that a plain link does so
HANDLE, SOURCE = HANDLES.start, HANDLES.stop  # an offer has a link's columns, and then that of its source
KIND_COUNT = len(KINDS)  # a way has the chance of each kind, and then its two handles

_SEEN, _OFFERED = 0.2, 0.02
_IN_LINE_M, _IN_LINE_TURN, _IN_LINE_CHANCE = 0.9, 0.6, 0.6


@kernel
def likely(points: Table, links: Stack) -> tuple[Table, Table]:
    """The points that are likely enough, and an offer for each link between them."""
    rows, renamed, count = np.zeros((len(points), IS_REACHED + 1)), np.full(len(points), -1), 0
    for point in range(len(points)):
        if points[point, SCORE] >= _SEEN and math.isfinite(points[point].sum()):
            length = max(math.hypot(points[point, COS], points[point, SIN]), 1e-9)
            for column in range(COLUMNS):
                rows[count, column] = points[point, column] / (length if COS <= column <= SIN else 1)
            renamed[point], count = count, count + 1
    offers, offered = np.empty((links.shape[0] * links.shape[1], SOURCE + 1)), 0
    for point in range(len(points)):
        for link in links[point]:
            is_sound = math.isfinite(link.sum()) and 0 <= link[TARGET] < len(points) and 0 <= link[KIND] < KIND_COUNT
            source, target = renamed[point], renamed[int(link[TARGET])] if is_sound else -1
            if min(source, target) < 0 or link[CHANCE] <= _OFFERED:
                continue
            for column in range(SOURCE):
                offers[offered, column] = link[column]
            offers[offered, SOURCE], offers[offered, TARGET], offered = source, target, offered + 1
            if link[KIND] == PLAIN:
                rows[source, LEADS_ON] = max(rows[source, LEADS_ON], link[CHANCE])
                rows[target, IS_REACHED] = max(rows[target, IS_REACHED], link[CHANCE])
    return rows[:count], offers[:offered]


@kernel
def best_links(table: Table, known: Indices, ways: Stack, offers: Table, renamed: Indices) -> Stack:
    """The ONWARD likeliest from each row of `table`, which begins with the `known` slots of `ways`.

    `renamed` has the row for each of the offers' points, or -1. Between key points, what is remembered counts.
    """
    chances = np.zeros((len(table), len(table) + ONWARD))
    for key in range(len(known)):
        for other in range(len(table)):
            chances[key, other] = _IN_LINE_CHANCE * _in_line(table[key], table[other])
            chances[other, key] = _IN_LINE_CHANCE * _in_line(table[other], table[key])
    for offer in offers:
        source, target = renamed[int(offer[SOURCE])], renamed[int(offer[TARGET])]
        if offer[KIND] == PLAIN and min(source, target) >= 0 and max(source, target) >= len(known):
            chances[source, target] = max(chances[source, target], offer[CHANCE])

    links = np.full((len(table), ONWARD, SOURCE), USUAL_HANDLE)
    for source in range(len(table)):
        own, is_learned = chances[source], np.zeros(chances.shape[1], np.bool_)
        for target in range(len(known) if source < len(known) else 0):
            learned = ways[known[source], known[target], :KIND_COUNT].sum()
            is_learned[target], own[target] = learned > own[target], max(learned, own[target])
        for link in links[source]:
            target = _likeliest(own)
            link[TARGET], link[CHANCE], link[KIND], own[target] = target, own[target], PLAIN, -1
            if is_learned[target]:
                way = ways[known[source], known[target]]
                link[KIND] = _likeliest(way[:KIND_COUNT])
                link[HANDLE], link[HANDLE + 1] = way[KIND_COUNT], way[KIND_COUNT + 1]
    return links


@inner
def _likeliest(chances: Vector) -> int:
    best = 0
    for index in range(1, len(chances)):
        if chances[index] > chances[best]:
            best = index
    return best


@inner
def _in_line(source: Vector, target: Vector) -> bool:
    """Whether a plain link would join a key point to the lane that it is known to be on."""
    if (source[IS_KEY] > 0 and source[LEADS_ON] <= 0.5) or (target[IS_KEY] > 0 and target[IS_REACHED] <= 0.5):
        return False
    cos, sin = source[COS] + target[COS], source[SIN] + target[SIN]
    x, y = target[X] - source[X], target[Y] - source[Y]
    return bool(
        x * cos + y * sin > 0
        and (y * cos - x * sin) ** 2 < _IN_LINE_M**2 * (cos**2 + sin**2)
        and (source[COS] - target[COS]) ** 2 + (source[SIN] - target[SIN]) ** 2 < _IN_LINE_TURN**2
        and x**2 + y**2 < LONGEST_PLAIN_M**2
    )
