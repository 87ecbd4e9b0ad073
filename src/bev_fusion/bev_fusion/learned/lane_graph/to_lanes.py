"""A sentence as the lanes that the planner reads."""

from collections import Counter, defaultdict
from collections.abc import Sequence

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
    Link,
    Points,
    Token,
    curves,
    links_of,
)
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane

OUT_OF_VIEW = 0  # the id of what follows a lane that is not known to end
_PARTS, _SPACING_M = 24, 2.0
_SHARES = np.linspace(0, 1, _PARTS + 1)
_BESIDE_M, _PARALLEL = 1.2, 0.95
_CROSSABLE = np.isin(MARKINGS, ("none", "dashed"))


def lanes_of(points: Points, sentence: Sequence[Token]) -> list[Lane]:
    """With ids from 1. A lane runs from key point to key point, and is also cut where its neighbours change."""
    if not (links := links_of(sentence)):
        return []
    shapes, sources = curves(points, links, _PARTS + 1), [link.source for link in links]
    beside = _neighbours(points, links, shapes)
    markings = points.attributes[sources][:, [LEFT_MARKING, RIGHT_MARKING]]
    chains = _chains(points, links, ((beside >= 0) * (1 + _CROSSABLE[markings])).tolist())
    owners = {row: id for id, chain in enumerate(chains, 1) for row in chain}
    starting = defaultdict(list)
    for id, chain in enumerate(chains, 1):
        if links[chain[0]].kind != CROSSING:
            starting[links[chain[0]].source].append(id)

    lengths = np.abs(shapes[:, -1] - shapes[:, 0])
    steps = 3 - (lengths > 3 * _SPACING_M) - (lengths > 8 * _SPACING_M)
    steps *= [1 + (link.kind in (PLAIN, CROSSING)) for link in links]
    kept = np.arange(_PARTS + 1) % steps[:, None] == 0
    kept[:, 0], kept[[chain[0] for chain in chains], 0] = False, True
    before, after = points.half_widths[[sources, [link.target for link in links]]][..., None]
    centres, widths = shapes[kept][:, None].view(float), (before + (after - before) * _SHARES)[kept]
    stops, marked, abreast = [0, *kept.sum(axis=1).cumsum().tolist()], markings.tolist(), beside.tolist()
    distances, attributes = np.abs(shapes).min(axis=1).tolist(), points.attributes.tolist()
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


def _neighbours(points: Points, links: Sequence[Link], shapes: Array) -> Array:
    """(L, 2): the plain link that runs on the left of each one's middle, and that on its right, or -1."""
    chords = shapes[:, -1] - shapes[:, 0]
    lengths, widths = np.abs(chords), points.half_widths[[link.source for link in links]]
    back, is_plain = chords.conj() / lengths, np.array([link.kind == PLAIN for link in links])
    own, other = np.nonzero(((back.conj()[:, None] * back).real > _PARALLEL) & is_plain & is_plain[:, None])
    local = (shapes[own, _PARTS // 2] - shapes[other, 0]) * back[other]
    fits = (np.abs(local.real - lengths[other] / 2) <= lengths[other] / 2 + 0.1) & (own != other)
    fits &= np.abs(np.abs(local.imag) - widths[own] - widths[other]) < _BESIDE_M
    beside = np.full((len(links), 2), -1)
    beside[own[fits], (local.imag[fits] > 0).astype(int)] = other[fits]
    return beside


def _chains(points: Points, links: Sequence[Link], sides: list[list[int]]) -> list[list[int]]:
    """The rows of the links that make each lane. A sentence names a lane's links one after another."""
    uses = Counter(point for link in links for point in link[:2])
    chains, is_key = [[0]], points.is_key.tolist()
    for row, link in enumerate(links[1:], 1):
        before = links[row - 1]
        goes_on = link.source == before.target and uses[link.source] == 2 and not is_key[link.source]
        if goes_on and link.kind == before.kind and sides[row] == sides[row - 1]:
            chains[-1].append(row)
        else:
            chains.append([row])
    return chains
