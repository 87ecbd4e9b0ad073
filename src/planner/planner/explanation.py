"""Why a plan won: the tree that was searched, the ghosts, and the costs."""

from collections.abc import Sequence
from dataclasses import dataclass

from lanestack_core.arrays import Array
from planner.others.tracks import Track
from planner.scoring import Score
from planner.search.tree import Scored
from planner.steering import X, Y


@dataclass(frozen=True, eq=False)
class Option:
    """A node of the tree. `points` are (N, 2) in `base_link`, one for each step, and `parent` is an index."""

    label: str
    parent: int | None
    points: Array
    score: Score


@dataclass(frozen=True, eq=False)
class Explanation:
    """`winner` is an index into `options`. `stops` are the reasons of the stops along its goal, the nearest first."""

    options: tuple[Option, ...] = ()
    winner: int | None = None
    ghosts: tuple[Track, ...] = ()
    stops: tuple[str, ...] = ()
    expansions: int = 0

    @classmethod
    def of(cls, nodes: Sequence[Scored], winner: Scored, ghosts: Sequence[Track], expansions: int) -> "Explanation":
        index = {node.branch: place for place, node in enumerate(nodes)}
        options = tuple(
            Option(branch.label, index[branch.parent] if branch.parent else None, branch.path[[X, Y]].T, score)
            for branch, score in nodes
        )
        stops = sorted(winner.branch.course.goal.stops, key=lambda stop: stop.station_m)
        return cls(options, index[winner.branch], tuple(ghosts), tuple(stop.reason for stop in stops), expansions)

    def story(self, option: int | None) -> list[str]:
        """The labels from the root down to an option."""
        return [] if option is None else [*self.story(self.options[option].parent), self.options[option].label]
