"""A scene's courses, kept so that they can be searched again with other budgets and other help."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
from pydantic import BaseModel

from planner.deliberation import Deliberation, Round
from planner.learned.model import Model
from planner.others.tracks import Track
from planner.scoring import Scorer
from planner.search.course import Course
from planner.search.decisions import GO, YIELD
from planner.search.interplay import NOBODY
from planner.search.tree import Tree
from planner.settings import PlannerSettings
from planner.situation import Situation

TO_THE_END = 300  # expansions. A search that has found a safe plan ends long before; one that cannot has no end in use
UNAIDED = {
    "proposals": 0,
    "pruning": False,
    "costs": tuple(cost for cost in PlannerSettings().costs if not cost.startswith("learned")),
}

_Values = TypeVar("_Values", bound=BaseModel)
_SCORER = Scorer(PlannerSettings().gates, PlannerSettings.model_validate(UNAIDED).costs)


@dataclass(frozen=True, eq=False)
class Problem:
    situation: Situation
    courses: Sequence[Course]

    @classmethod
    def of(cls, round: Round) -> "Problem":
        return cls(round.situation, list(dict.fromkeys(node.branch.course for node in round.tree.nodes)))

    @classmethod
    def afresh(cls, situation: Situation) -> "Problem | None":
        """As a planner finds it that has only just started. None if there is no goal."""
        settings = situation.settings.model_copy(update={"expansions": 0})
        situation = replace(situation, tracks=[track for track in situation.tracks if track.label != "ghost"])
        deliberation = Deliberation(settings, situation.vehicle, _SCORER)
        round = deliberation.plan(situation, None, situation.start.speed, math.inf)
        return cls.of(round) if round else None

    @property
    def conflicted(self) -> list[Course]:
        """Those that leave something to decide."""
        return [course for course in self.courses if course.root.outcome.conflict != NOBODY]

    def search(self, expansions: int, model: Model | None = None, remembers: bool = False, **aids: object) -> Tree:
        """`aids` are settings. The learned cost is never among the costs, so that all totals compare."""
        order, settings = self.situation.last_order if remembers else {}, self.situation.settings
        tree = Tree(
            replace(self.situation, settings=settings.model_copy(update=aids), model=model, last_order=order), _SCORER
        )
        known = [(user, order[track.id]) for user, track in enumerate(self.situation.tracks) if track.id in order]
        tree.plant(self.courses, {user: GO if side > 0 else YIELD for user, side in known})
        tree.grow(expansions)
        return tree

    def varied(self, rng: np.random.Generator) -> "Problem | None":
        """The same scene with everyone a little elsewhere and at another speed. Every other time, it is also for
        another vehicle, from a truck to a sports car, and for other habits.
        """
        situation = self.situation
        speed = max(situation.start.speed * rng.uniform(0.7, 1.2) + rng.normal(0, 1.5), 0.0)
        start = replace(situation.start, speed=speed, acceleration=rng.normal(0, 0.6))
        situation = replace(situation, start=start, tracks=[_shifted(track, rng) for track in situation.tracks])
        if rng.random() < 0.5:
            limits = "max_acceleration_mps2", "max_braking_mps2", "max_jerk_mps3"
            habits = "acceleration_mps2", "braking_mps2", "jerk_mps3", "headway_s", "time_gap_s"
            vehicle, settings = _scaled(situation.vehicle, limits, rng), _scaled(situation.settings, habits, rng)
            situation = replace(situation, vehicle=vehicle, settings=settings)
        return Problem.afresh(situation)


def _shifted(track: Track, rng: np.random.Generator) -> Track:
    further_m = track.speed * rng.normal(0, 0.4)
    x, y = track.x + further_m * math.cos(track.course), track.y + further_m * math.sin(track.course)
    return track._replace(x=x, y=y, speed=track.speed * rng.uniform(0.8, 1.2))


def _scaled(values: _Values, names: Sequence[str], rng: np.random.Generator) -> _Values:
    return values.model_copy(update={name: getattr(values, name) * 2 ** rng.uniform(-1, 0.7) for name in names})
