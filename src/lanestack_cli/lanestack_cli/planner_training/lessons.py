"""Walks through episodes and recordings, for training and for measuring alike."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lanestack_cli.commonroad import Scenario
from lanestack_cli.planner_training.drives import drive
from lanestack_cli.planner_training.examples import Examples
from lanestack_cli.planner_training.problems import Problem
from lanestack_cli.planner_training.recordings import views

_EVERY = 3  # neighbouring scenes are much alike


def lessons(
    episodes: int,
    first_seed: int,
    recordings: Sequence[Scenario],
    examples: Examples,
    variants: int,
    advance: Callable[[], None],
) -> Iterator[tuple[str, Problem]]:
    """The problems that leave something to decide, each with its kind: `driven`, `varied` or `recorded`.

    The learned score's examples are added on the way. `advance` is called after each episode and each recording.
    """
    rng = np.random.default_rng(first_seed)
    for number in range(episodes):
        for index, moment in enumerate(drive(number, first_seed)):
            examples.add_moment(moment)
            if index % _EVERY == 0:
                yield from _variants("driven", Problem.of(moment.round), variants, rng)
        advance()
    for scenario in recordings:
        for view in views(scenario):
            examples.add_view(view)
            yield from _variants("recorded", view.problem, min(variants, 1), rng)
        advance()


def _variants(kind: str, problem: Problem, count: int, rng: np.random.Generator) -> Iterator[tuple[str, Problem]]:
    if problem.conflicted:
        yield kind, problem
    # Varying a scene takes a tenth of the time of driving to it. Half as many suffice where there is no conflict.
    for _ in range(count if problem.conflicted else count // 2 * any(len(each.users) for each in problem.courses)):
        if (varied := problem.varied(rng)) and varied.conflicted:
            yield "varied", varied
