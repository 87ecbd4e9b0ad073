"""What each network is to learn, from searches, from drives and from recordings."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from lanestack_cli.planner_training.drives import Moment
from lanestack_cli.planner_training.problems import TO_THE_END, Problem
from lanestack_cli.planner_training.recordings import View
from lanestack_core.arrays import Array
from planner.learned.features import KNOTS_A_SECOND, course_features, pruner_inputs
from planner.learned.model import MANNER_INPUTS, SECONDS
from planner.learned.plan_features import plan_features
from planner.learned.proposer import UNIT_MPS
from planner.pedals import SPEED
from planner.scoring import Scorer
from planner.search.course import Branch
from planner.search.decisions import EXPECT, GO
from planner.search.tree import Tree

_Item = TypeVar("_Item")
_CHILDREN, _RIVALS = 6, 3  # at most, from one search
_PROOF = 30  # expansions within which a child has to lead to a safe plan


class Example(NamedTuple):
    """`target` is 0 or 1, or the proposer's speeds, with NaN where they are not known."""

    inputs: Array
    target: Array | float


class Examples:
    """`lists` are by the network's name and the source of the target."""

    def __init__(self, seed: int) -> None:
        self.lists: dict[tuple[str, str], list[Example]] = defaultdict(list)
        self._rng = np.random.default_rng(seed)
        self._habits: list[Array] = []

    def of(self, network: str) -> list[Example]:
        return [each for (name, _), own in sorted(self.lists.items()) if name == network for each in own]

    def add_search(self, problem: Problem) -> None:
        """Each course is searched by itself, since the proposer is asked about the losing ones too."""
        for course in problem.conflicted:
            tree, features = Problem(problem.situation, [course]).search(TO_THE_END), course_features(course)
            if not tree.best.score.violation:
                self._add("proposer", "search", features, _above_root(tree.best.branch, SECONDS))
            for child, user, doomed in self._children(tree, problem):
                assert child.parent
                self._add("pruner", "search", pruner_inputs(features, child.parent, user, child.decided[user]), doomed)

    def add_moment(self, moment: Moment) -> None:
        if moment.intervention is not None:
            self._add("intervention", "simulator", plan_features(moment.round.winner.branch), moment.intervention)

    def add_view(self, view: View) -> None:
        """A good driver's speeds are set against the planner's, and against those of drivers in other scenes."""
        course, speeds = view.driven.course, view.driven.profile[SPEED]
        nodes = Problem(view.problem.situation, [course]).search(_RIVALS).nodes
        passing = [node.branch for node in nodes if not node.score.violation]
        rivals = {
            "planner": self._some(passing, _RIVALS),
            "elsewhere": [view.with_speeds((speeds[0] + each).clip(0)) for each in self._some(self._habits, _RIVALS)],
        }
        for plan in [view.driven, *rivals["planner"], *rivals["elsewhere"]]:
            self._add("intervention", "recordings", plan_features(plan), view.needs_help(plan))
        if view.is_good:
            self._habits.append(speeds - speeds[0])
            for source, plans in ({"driver": [view.driven]} | rivals).items():
                for plan in plans:
                    self._add("likeness", source, plan_features(plan)[:MANNER_INPUTS], source == "driver")
            if course in view.problem.conflicted:
                self._add("proposer", "driver", course_features(course), _above_root(view.driven, view.known_s))

    def _add(self, network: str, source: str, inputs: Array, target: Array | float) -> None:
        self.lists[network, source].append(Example(inputs.astype(np.float32), target))

    def _some(self, items: Sequence[_Item], count: int) -> list[_Item]:
        return [items[index] for index in self._rng.choice(len(items), min(count, len(items)), replace=False)]

    def _children(self, tree: Tree, problem: Problem) -> Iterator[tuple[Branch, int, bool]]:
        """Some that the pruner may be asked about, each with its track, and whether no safe plan lies below it."""
        goers = [
            (node, user)
            for node in tree.nodes
            if node.branch.parent and node.branch.decided[user := node.branch.parent.outcome.conflict] in (GO, EXPECT)
        ]
        for (child, score), user in self._some(goers, _CHILDREN):
            yield child, user, bool(score.violation) and _is_doomed(child, problem)


def _is_doomed(child: Branch, problem: Problem) -> bool:
    """Without costs, a search ends at the first plan that passes."""
    below = Tree(problem.situation, Scorer(problem.situation.settings.gates, ()))
    below.add([child])
    below.grow(_PROOF)
    return below.best.score.violation > 0


def _above_root(branch: Branch, known_s: float) -> Array:
    above = (branch.profile - branch.course.root.profile)[SPEED, KNOTS_A_SECOND::KNOTS_A_SECOND] / UNIT_MPS
    return np.where(np.arange(1, SECONDS + 1) <= known_s, above, np.nan)
