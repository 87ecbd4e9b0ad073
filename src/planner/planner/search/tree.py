"""Best-first search. Every branch is a whole plan, so the best so far is at hand whenever the search has to end."""

import heapq
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.learned.guide import Guide
from planner.others.forecast import REACTS
from planner.scoring import Score, Scorer
from planner.search.course import Branch, Course
from planner.search.decisions import DECISIONS, EXPECT, GO, YIELD
from planner.search.interplay import NOBODY
from planner.situation import Situation
from planner.steering import STATION

_AT_ONCE = 3  # scoring a few branches takes hardly longer than scoring one
_WORTHWHILE = 0.05


class Scored(NamedTuple):
    branch: Branch
    score: Score


class Tree:
    """`deadline` is on `time.monotonic`'s clock. `nodes` are in the order in which they were made."""

    def __init__(self, situation: Situation, scorer: Scorer, deadline: float = math.inf) -> None:
        self._situation, self._scorer, self._deadline = situation, scorer, deadline
        self._allowed = [DECISIONS.index(name) for name in situation.settings.decisions]
        self._guide = Guide(situation)
        self._open: list[tuple[float, int]] = []
        self._tried: set[tuple[int, bytes]] = set()
        self.nodes: list[Scored] = []
        self.expansions = 0
        self._best = 0

    @property
    def best(self) -> Scored:
        return self.nodes[self._best]

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline

    def plant(self, courses: Sequence[Course], earlier: Mapping[int, int]) -> None:
        """The roots, each with the decisions by track taken `earlier`, the proposed ones and the most cautious."""
        branches = []
        for course in courses:
            branches.append(course.root)
            if course.root.outcome.conflict != NOBODY:
                undecided = {user for user in course.users.tolist() if course.root.decided[user] == NOBODY}
                kept = {user: earlier[user] for user in sorted(undecided) if earlier.get(user) in self._allowed}
                branches += self._child(course.root, kept, "as before")
                for implied, seed in self._guide.proposals(course):
                    allowed = {user: decision for user, decision in implied.items() if decision in self._allowed}
                    branches += self._child(course.root, allowed, "as proposed", seed)
        if not self.nodes and (len(courses[0].users) or courses[0].goal.stop_m < courses[0].root.path[STATION, -1]):
            branches += self._stops(courses[0])
        self.add(branches)

    def grow(self, expansions: int) -> None:
        """Until nothing that is open can beat the best, or `expansions` have been made in all, or the deadline."""
        while self._open and self.expansions < expansions and not self.out_of_time:
            children: list[Branch] = []
            for _ in range(min(_AT_ONCE, len(self._open), expansions - self.expansions)):
                floor, index = heapq.heappop(self._open)
                if not self.best.score.violation and floor > self.best.score.total - _WORTHWHILE:
                    self._open.clear()
                    break
                self.expansions += 1
                children += self._expand(self.nodes[index].branch)
            self.add(children)

    def add(self, branches: Sequence[Branch]) -> None:
        scores = self._scorer.scores(Candidates.of(branches), self._situation) if branches else []
        for branch, score in zip(branches, scores, strict=True):
            self.nodes.append(Scored(branch, score))
            if (score.violation, score.total) < (self.best.score.violation, self.best.score.total):
                self._best = len(self.nodes) - 1
            if branch.outcome.conflict != NOBODY:
                heapq.heappush(self._open, (score.floor, len(self.nodes) - 1))

    def _expand(self, parent: Branch) -> Iterator[Branch]:
        user, others = parent.outcome.conflict, parent.course.others
        track, reacts = self._situation.tracks[user], others.traits[others.user == user, REACTS].any()
        name = track.label if track.id < 0 else f"{track.label} {track.id}"
        labels = {YIELD: f"yield to {name}", GO: f"go before {name}", EXPECT: f"expect {name} to give way"}
        desperate = self.best.score.violation > 0  # even a child that will not pass the gates may be the least bad
        for decision in self._allowed:
            if (reacts or decision != EXPECT) and (desperate or not self._guide.prunes(parent, user, decision)):
                presses_on = desperate and decision == EXPECT
                yield from self._child(parent, {user: decision}, labels[decision], anyway=presses_on)

    def _child(
        self, parent: Branch, decisions: Mapping[int, int], label: str, seed: Array | None = None, anyway: bool = False
    ) -> Iterator[Branch]:
        decided = parent.decided.copy()
        decided[list(decisions)] = list(decisions.values())
        key = id(parent.course), decided.tobytes()
        if decisions and key not in self._tried:
            self._tried.add(key)
            if child := parent.course.decide(parent, decisions, label, seed, anyway):
                yield child

    def _stops(self, course: Course) -> Iterator[Branch]:
        """Whatever the search finds, these are there to fall back on."""
        root, start = course.root, self._situation.start
        settled = np.where(root.decided == NOBODY, YIELD, root.decided)
        for label, pedals in (("stop", course.comfortable), ("stop hard", course.urgent)):
            yield course.branch(root, label, settled, root.bounds, pedals.hold(start, -pedals.braking))
