"""Why a plan won: the tree that was searched, the ghosts, and the costs. Places are in `base_link`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from planner.others.forecast import PROBABILITY
from planner.others.tracks import Track
from planner.pedals import DISTANCE
from planner.reference import STATIONS_M
from planner.scoring import Score
from planner.search.course import Branch
from planner.search.decisions import EXPECT, LEADS, LIKELY, TOUCH_HIGH, TOUCH_LOW
from planner.search.tree import Scored
from planner.steering import X, Y

_DIFFERENT_M = 5.0  # two plans that are ever this far apart are different, whatever they decide
_NEGLIGIBLE = 0.005


@dataclass(frozen=True, eq=False)
class Option:
    """A node of the tree. `points` are (N, 2) and `distance_m` is (N,), one for each step. `parent` is an index."""

    label: str
    parent: int | None
    points: Array
    score: Score
    distance_m: Array


class Meeting(NamedTuple):
    """A road user that the winner meets, and what it does about that.

    `spans_m` are (M, 2, N): for each likely forecast and step, the distances between which the car would touch it.
    """

    track: Track
    goes_first: bool
    decision: str
    spans_m: Array


class Halt(NamedTuple):
    """The rear axle stops after `distance_m`. `bar` is (2, 2), across the lane where the bumper then is."""

    reason: str
    distance_m: float
    bar: Array


@dataclass(frozen=True, eq=False)
class Explanation:
    """`winner` and `runner_up`, the best option that is different, are indices into `options`.

    `halts` are the stops along the winner's goal, the nearest first.
    """

    options: tuple[Option, ...] = ()
    winner: int | None = None
    ghosts: tuple[Track, ...] = ()
    halts: tuple[Halt, ...] = ()
    expansions: int = 0
    runner_up: int | None = None
    meetings: tuple[Meeting, ...] = ()

    @classmethod
    def of(
        cls,
        nodes: Sequence[Scored],
        winner: Scored,
        ghosts: Sequence[Track],
        expansions: int,
        tracks: Sequence[Track],
        front_m: float,
    ) -> "Explanation":
        index: dict[Branch | None, int] = {node.branch: place for place, node in enumerate(nodes)}
        options = tuple(
            Option(each.label, index.get(each.parent), each.path[[X, Y]].T, score, each.profile[DISTANCE])
            for each, score in nodes
        )
        won, ranked = winner.branch, sorted(nodes, key=lambda node: (node.score.violation, node.score.total))
        runner_up = next((index[node.branch] for node in ranked if _differ(node.branch, won)), None)
        meetings = tuple(_meeting(won, user, tracks[user]) for user in np.flatnonzero(won.outcome.order).tolist())
        return cls(options, index[won], tuple(ghosts), _halts(won, front_m), expansions, runner_up, meetings)

    @property
    def stops(self) -> tuple[str, ...]:
        return tuple(halt.reason for halt in self.halts)

    def lineage(self, option: int | None) -> list[int]:
        """The indices from the root down to an option."""
        return [] if option is None else [*self.lineage(self.options[option].parent), option]

    def story(self, option: int | None) -> list[str]:
        """The labels from the root down to an option."""
        return [self.options[each].label for each in self.lineage(option)]

    def shares(self) -> dict[str, float]:
        """By cost, the largest first: how much more the runner-up pays, as a share of all that it pays more.

        A cost that speaks for the runner-up has a negative share. If all do, the shares add up to -1.
        """
        if self.winner is None or self.runner_up is None:
            return {}
        won, lost = (self.options[each].score.costs for each in (self.winner, self.runner_up))
        leads = {name: lost[name] - won[name] for name in won if abs(lost[name] - won[name]) > _NEGLIGIBLE}
        whole = sum(lead for lead in leads.values() if lead > 0) or -sum(leads.values())
        return {name: leads[name] / whole for name in sorted(leads, key=lambda name: -leads[name])}

    def in_words(self) -> list[str]:
        """The winner, the runner-up, and what decided between them."""
        if self.winner is None:
            return []
        lines = [f"winner: {self._told(self.winner)}"]
        if self.runner_up is None:
            return [*lines, "no other option was different"]
        lines.append(f"runner-up: {self._told(self.runner_up)}")
        won, lost = (self.options[each].score for each in (self.winner, self.runner_up))
        if lost.violation > won.violation:
            return [*lines, f"decided by a gate: {'; '.join(lost.failed)}"]
        shares = [f"{name} {share:.0%}" for name, share in self.shares().items() if share >= 0.01]
        return [*lines, f"decided by {', '.join(shares)}" if shares else "they cost the same"]

    def _told(self, option: int) -> str:
        return f"{' > '.join(self.story(option))} (cost {self.options[option].score.total:.1f})"


def _differ(one: Branch, other: Branch) -> bool:
    if one.course.goal.name != other.course.goal.name or (one.outcome.order * other.outcome.order < 0).any():
        return True
    return bool(np.hypot(*(one.path - other.path)[[X, Y]]).max() > _DIFFERENT_M)


def _meeting(branch: Branch, user: int, track: Track) -> Meeting:
    course, goes_first = branch.course, bool(branch.outcome.order[user] > 0)
    own = (course.users == user) & (course.others.traits[course.met.intent, PROBABILITY] >= LIKELY)
    decision = "follow" if (course.met.role[own] == LEADS).any() else "yield"
    if goes_first:
        decision = "expect to give way" if branch.decided[user] == EXPECT else "go before"
    return Meeting(track, goes_first, decision, course.met.spans[own][:, [TOUCH_LOW, TOUCH_HIGH]])


def _halts(branch: Branch, front_m: float) -> tuple[Halt, ...]:
    goal, halts = branch.course.goal, []
    for stop in sorted(goal.stops, key=lambda stop: stop.station_m):
        middle, heading = (
            np.interp(stop.station_m + front_m, STATIONS_M, values)
            for values in (goal.reference.points, goal.reference.heading)
        )
        bar = middle + 1j * np.exp(1j * heading) * goal.half_width_m * np.array([[1], [-1]])
        halts.append(Halt(stop.reason, stop.station_m, bar.view(float)))
    return tuple(halts)
