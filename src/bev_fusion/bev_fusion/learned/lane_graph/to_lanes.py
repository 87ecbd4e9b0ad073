"""A sentence as the lanes that the planner reads."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bev_fusion.learned.lane_graph.language import (
    CONTROL,
    CONTROLS,
    CROSSING,
    ENDS,
    KINDS,
    LEFT_MARKING,
    MARKINGS,
    PLAIN,
    RIGHT_MARKING,
    SIGNAL,
    SIGNALS,
    Points,
    Token,
    curves,
    links_of,
)
from lanestack_core.arrays import Array
from lanestack_core.compiled import Curves, IndexTable, Indices, Table, kernel
from lanestack_core.scene import Lane

OUT_OF_VIEW = 0  # the id of what follows a lane that is not known to end
_PARTS, _SPACING_M = 24, 2.0
_TARGET, _KIND = 1, 2  # columns of links, after the source
_BESIDE_M, _PARALLEL = 1.2, 0.95
_CROSSABLE = np.isin(MARKINGS, ("none", "dashed"))


def lanes_of(points: Points, sentence: Sequence[Token]) -> list[Lane]:
    """With ids from 1. A lane runs from key point to key point, and is also cut where its neighbours change."""
    if not (links := links_of(sentence)):
        return []
    shapes, table = curves(points, links, _PARTS + 1), np.array([link[:3] for link in links])
    half_widths = np.ascontiguousarray(points.half_widths[table[:, :_KIND]], float)
    beside = _neighbours(shapes, table, half_widths)
    markings = points.attributes[table[:, :1], [LEFT_MARKING, RIGHT_MARKING]]
    firsts = _firsts(table, points.is_key.astype(int), (beside >= 0) * (1 + _CROSSABLE[markings]))
    chains = [range(*pair) for pair in pairwise([*firsts.nonzero()[0].tolist(), len(links)])]
    owners = {row: id for id, chain in enumerate(chains, 1) for row in chain}
    starting = defaultdict(list)
    for id, chain in enumerate(chains, 1):
        if links[chain[0]].kind != CROSSING:
            starting[links[chain[0]].source].append(id)

    centres, widths, *rest = _sampled(shapes, table, half_widths, firsts)
    stops, distances, marked, abreast, attributes = (
        each.tolist() for each in (*rest, markings, beside, points.attributes)
    )
    ends_here = (points.is_key & (points.roles[:, ENDS] > 0.5)).tolist()

    lanes = []
    for id, chain in enumerate(chains, 1):
        last, nearest = links[chain[-1]], min(chain, key=distances.__getitem__)
        is_road, own = last.kind != CROSSING, slice(stops[chain[0]], stops[chain[-1] + 1])
        control = CONTROLS[attributes[last.target][CONTROL] if is_road and points.is_key[last.target] else 0]
        sides = marked[nearest] if last.kind == PLAIN else (0, 0)
        left, right = (owners.get(row) if owners.get(row) != id else None for row in abreast[nearest])
        lanes.append(
            Lane(
                id,
                centres[own],
                widths[own],
                tuple(starting[last.target] or [OUT_OF_VIEW] * (not ends_here[last.target])) if is_road else (),
                left,
                right,
                MARKINGS[sides[0]],
                MARKINGS[sides[1]],
                kind="road" if is_road else "crossing",
                turn=KINDS[last.kind] if is_road else "none",  # type: ignore[arg-type]
                control=control,
                signal=SIGNALS[attributes[last.target][SIGNAL]] if control == "signal" else None,
            )
        )
    return lanes


@kernel
def _neighbours(shapes: Curves, links: IndexTable, half_widths: Table) -> IndexTable:
    """(L, 2): the plain link that runs on the left of each one's middle, and that on its right, or -1."""
    beside = np.full((len(links), 2), -1)
    for other, shape in enumerate(shapes):
        length = abs(shape[-1] - shape[0])
        if links[other, _KIND] != PLAIN or length == 0:
            continue
        back = (shape[-1] - shape[0]).conjugate() / length
        for own in range(len(links)):
            chord, local = (shapes[own, -1] - shapes[own, 0]) * back, (shapes[own, _PARTS // 2] - shape[0]) * back
            fits = own != other and links[own, _KIND] == PLAIN and abs(local.real - length / 2) <= length / 2 + 0.1
            apart_m = abs(local.imag) - half_widths[own, 0] - half_widths[other, 0]
            if fits and abs(apart_m) < _BESIDE_M and chord.real > _PARALLEL * abs(chord):
                beside[own, 1 if local.imag > 0 else 0] = other
    return beside


@kernel
def _firsts(links: IndexTable, is_key: Indices, sides: IndexTable) -> Indices:
    """1 for each link that begins a lane. A sentence names a lane's links one after another."""
    firsts, uses = np.ones(len(links), np.int64), np.zeros(len(is_key), np.int64)
    for source, target, _ in links:
        uses[source] += 1
        uses[target] += 1
    for row in range(1, len(links)):
        source, _, kind = links[row]
        goes_on = source == links[row - 1, _TARGET] and uses[source] == 2 and not is_key[source]
        is_alike = sides[row, 0] == sides[row - 1, 0] and sides[row, 1] == sides[row - 1, 1]
        firsts[row] = not (goes_on and is_alike and kind == links[row - 1, _KIND])
    return firsts


@kernel
def _sampled(shapes: Curves, links: IndexTable, half_widths: Table, firsts: Indices) -> tuple[Array, ...]:
    """All lanes' centres and half widths, end to end. For each link, where its own begin, and its squared distance."""
    centres, widths = np.empty((shapes.size, 2)), np.empty(shapes.size)
    stops, distances, count = np.zeros(len(links) + 1, np.int64), np.full(len(links), np.inf), 0
    for row, shape in enumerate(shapes):
        length, (before, after) = abs(shape[-1] - shape[0]), half_widths[row]
        step = 3 - (length > 3 * _SPACING_M) - (length > 8 * _SPACING_M)
        step *= 2 if links[row, _KIND] in (PLAIN, CROSSING) else 1
        for part, place in enumerate(shape):
            distances[row] = min(distances[row], place.real**2 + place.imag**2)
            if part % step == 0 and (part or firsts[row]):
                centres[count, 0], centres[count, 1] = place.real, place.imag
                widths[count], count = before + (after - before) * part / _PARTS, count + 1
        stops[row + 1] = count
    return centres[:count], widths[:count], stops, distances
