"""The language of lane graphs. Its vocabulary is a frame's points, and a sentence walks over all their links.

    sentence = { (START new | FORK old) { CONTINUE new } (END new | MERGE old) }

A new point is one that the sentence has not named yet. CONTINUE, END and MERGE carry the spline from the point before.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple, get_args

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Control, Marking, SignalColour

Word = Literal["start", "continue", "fork", "merge", "end"]
_OPENERS = "start", "fork"

KINDS = ("none", "left", "straight", "right", "crossing")  # of a link: its turn in a junction, or a crossing
PLAIN, CROSSING = KINDS.index("none"), KINDS.index("crossing")
ROLES = ("exists", "starts", "ends", "forks", "merges")
STARTS, ENDS, FORKS, MERGES = range(4)
MARKINGS, CONTROLS, SIGNALS = get_args(Marking), get_args(Control), (None, *get_args(SignalColour))
ATTRIBUTES = (MARKINGS, MARKINGS, CONTROLS, SIGNALS)
LEFT_MARKING, RIGHT_MARKING, CONTROL, SIGNAL = range(4)
USUAL_HANDLE = 1 / 3
ONWARD = 6  # the links from each point that the network offers
LONGEST_PLAIN_M = 28.0
LAMPS_BEYOND_M, LAMPS_SHOW = 4.0, 0.6  # past the stop line, and the cosine of the angle from which a colour can be read


@dataclass(frozen=True, eq=False)
class Points:
    """Key points are where lanes start, end, fork, merge or meet a junction. Plain ones lie between, on a lattice."""

    places: Array  # (M,) x + iy
    headings: Array  # (M,) complex, of unit length
    half_widths: Array
    is_key: Array
    roles: Array  # (M, 4) from 0 to 1, by STARTS, ENDS, FORKS and MERGES
    attributes: Array  # (M, 4) indices into ATTRIBUTES


class Link(NamedTuple):
    """A cubic Bézier curve along both points' headings. Its `handles` are shares of the distance between them."""

    source: int
    target: int
    kind: int = PLAIN
    handles: tuple[float, float] = (USUAL_HANDLE, USUAL_HANDLE)


class Token(NamedTuple):
    word: Word
    point: int
    kind: int = PLAIN
    handles: tuple[float, float] = (USUAL_HANDLE, USUAL_HANDLE)


class Grammar:
    """Follows a sentence, and collects its `links`. None joins a point to itself, or two that are already joined."""

    def __init__(self) -> None:
        self.links: list[Link] = []
        self.at: int | None = None
        self._named: set[int] = set()
        self._joined: set[tuple[int, int]] = set()

    def words_for(self, point: int) -> tuple[Word, ...]:
        """Those that may come next."""
        if self.at is None:
            return ("fork",) if point in self._named else ("start",)
        if point == self.at or (self.at, point) in self._joined or (point, self.at) in self._joined:
            return ()
        return ("merge",) if point in self._named else ("continue", "end")

    def add(self, token: Token) -> None:
        if token.word not in self.words_for(token.point):
            raise ValueError(f"{token.word} {token.point} cannot follow here")
        if self.at is not None:
            self.links.append(Link(self.at, *token[1:]))
            self._joined.add((self.at, token.point))
        self._named.add(token.point)
        self.at = None if token.word in ("end", "merge") else token.point


def write(links: Iterable[Link]) -> list[Token]:
    """Depth first, from where lanes begin. Of links that the grammar does not allow together, the first is kept."""
    onward: dict[int, list[Link]] = defaultdict(list)
    joined: set[tuple[int, int]] = set()
    for link in links:
        if link.source != link.target and link[:2] not in joined and (link.target, link.source) not in joined:
            joined.add(link[:2])
            onward[link.source].append(link)
    reached = {target for _, target in joined}
    sentence, named, waiting = [], set(), sorted(onward, key=lambda point: (point not in reached, -point))
    while waiting:
        if onward[point := waiting.pop()]:
            sentence.append(Token("fork" if point in named else "start", point))
            named.add(point)
            word: Word = "continue"
            while word == "continue":
                waiting.append(point)
                _, point, kind, handles = onward[point].pop(0)
                word = "merge" if point in named else "continue" if onward[point] else "end"
                sentence.append(Token(word, point, kind, handles))
                named.add(point)
    return sentence


def read(sentence: Sequence[Token]) -> list[Link]:
    """Raises ValueError for what is no sentence."""
    grammar = Grammar()
    for token in sentence:
        grammar.add(token)
    if grammar.at is not None:
        raise ValueError("the last lane has no end")
    return grammar.links


def links_of(sentence: Sequence[Token]) -> list[Link]:
    """As `read`, for what `write` has made."""
    return [Link(before.point, *token[1:]) for before, token in pairwise(sentence) if token.word not in _OPENERS]


def bezier_weights(shares: Array) -> Array:
    """(N, 4), for the four control points."""
    return np.stack([(1 - shares) ** 3, 3 * shares * (1 - shares) ** 2, 3 * shares**2 * (1 - shares), shares**3], -1)


def curves(points: Points, links: Sequence[Link], count: int) -> Array:
    """(L, count) x + iy along each link."""
    ends = np.array([point for link in links for point in link[:2]], int).reshape(-1, 2)
    first, last = points.places[ends].T
    shares = np.array([share for link in links for share in link.handles]).reshape(-1, 2)
    handles = shares * points.headings[ends] * np.abs(last - first)[:, None]
    controls = np.stack([first, first + handles[:, 0], last - handles[:, 1], last], 1)
    return np.asarray(controls @ _even_weights(count))


@cache
def _even_weights(count: int) -> Array:
    return bezier_weights(np.linspace(0, 1, count)).T.astype(complex)
