"""From the network's scores to a sentence. Whatever the scores are, it is one of the language, and a sound graph."""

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

_LEAST_POINT, _LIKELY, _LAST_RESORT, _SURE_COLOUR = 0.3, 0.4, 0.15, 0.6
_SHORTEST_M, _LONGEST_M = 0.8, 80.0


def decode(points: Array, links: Array) -> tuple[Points, list[Token]]:
    """`table` names their columns."""
    exists = np.isfinite(points).all(axis=1) & (points[:, SCORE] >= _LEAST_POINT)
    table = _points(np.where(exists[:, None], points, 0).astype(float))
    sources, ranks = np.nonzero(exists[:, None] & np.isfinite(links).all(axis=2) & (links[..., CHANCE] >= _LAST_RESORT))
    offered = links[sources, ranks]
    targets, chances, kinds = offered[:, TARGET].astype(int), offered[:, CHANCE], offered[:, KIND].astype(int)
    chords = table.places[targets] - table.places[sources]
    lengths, is_plain = np.abs(chords), kinds == PLAIN
    ahead = np.minimum((chords / table.headings[sources]).real, (chords / table.headings[targets]).real)
    allowed = exists[targets] & (lengths > _SHORTEST_M) & (ahead > np.where(is_plain, 0.5, 0) * lengths)
    allowed &= np.where(
        is_plain, lengths < LONGEST_PLAIN_M, table.is_key[sources] & table.is_key[targets] & (lengths < _LONGEST_M)
    )

    # A point further along the same lane scores as well as the next one, in case that is missed. The nearest wins.
    order = np.lexsort((np.where(is_plain, lengths, 1) / chances, chances < _LIKELY))
    roles = ((table.roles > 0.5) & table.is_key[:, None]).tolist()
    order, chosen = order[allowed[order]], []
    columns = sources, targets, kinds, chances, *offered[:, HANDLES].clip(0.05, 1).T
    left: set[int] = set()
    reached: set[int] = set()
    for source, target, kind, chance, first, second in zip(*(each[order].tolist() for each in columns), strict=True):
        if chance < _LIKELY and (source in left or roles[source][ENDS]):
            continue
        if kind != PLAIN or (
            (source not in left or roles[source][FORKS]) and (target not in reached or roles[target][MERGES])
        ):
            chosen.append(Link(source, target, kind, (first, second)))
            left.add(source)
            reached.add(target)
    return table, write(chosen)


def _points(rows: Array) -> Points:
    chances = [rows[:, columns] for columns in CLASSES]
    attributes = np.column_stack([each.argmax(axis=1) for each in chances])
    attributes[:, SIGNAL] *= chances[SIGNAL].max(axis=1) >= _SURE_COLOUR
    headings = np.exp(1j * np.arctan2(rows[:, SIN], rows[:, COS]))
    widths, is_key = rows[:, HALF_WIDTH].clip(0.5, 4), rows[:, IS_KEY] > 0
    return Points(rows[:, X] + 1j * rows[:, Y], headings, widths, is_key, rows[:, ROLES], attributes)
