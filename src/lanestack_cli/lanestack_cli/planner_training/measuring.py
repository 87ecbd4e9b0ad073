"""The search with and without the networks, on the same scenes, and how well each network ranks."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata

from lanestack_cli.commonroad import Scenario
from lanestack_cli.planner_training.examples import Examples
from lanestack_cli.planner_training.lessons import lessons
from lanestack_cli.planner_training.problems import TO_THE_END, Problem
from lanestack_core.arrays import Array
from planner.learned.features import course_features
from planner.learned.guide import DOOMED
from planner.learned.model import MODES, Model
from planner.learned.proposer import proposals

_BUDGETS = 0, 1, 3, 6, 18
_AIDS = {"plain": (0, False), "proposer": (MODES, False), "pruner": (0, True), "both": (MODES, True)}
_AS_GOOD = 0.1
_CONTRASTS = {
    "pruner": ("pruner", "search"),
    "likeness_to_planner": ("likeness", "driver", "planner"),
    "likeness_to_elsewhere": ("likeness", "driver", "elsewhere"),
    "intervention_simulator": ("intervention", "simulator"),
    "intervention_recordings": ("intervention", "recordings"),
}


class _Trial(NamedTuple):
    """`excess` is the cost above that of the plain search run to its end, or NaN unless both pass the gates."""

    passes: bool
    excess: float
    branches: int
    seconds: float


def measure(
    model: Model, episodes: int, seed: int, recordings: Sequence[Scenario], advance: Callable[[], None]
) -> dict[str, Any]:
    """`remembered` are the driven scenes again, with the last plan's decisions, as on the road."""
    examples, trials, proposal_s = Examples(seed), defaultdict(list), []
    for kind, problem in lessons(episodes, seed, recordings, examples, 1, advance):
        examples.add_search(problem)
        course, began_s = problem.conflicted[0], time.thread_time()
        proposed = list(proposals(model, course, course_features(course), MODES))
        proposal_s.append((time.thread_time() - began_s, len(proposed)))
        for name in (kind, "remembered") if kind == "driven" else (kind,):
            for key, trial in _trials(problem, model, name == "remembered").items():
                trials[(name, *key)].append(trial)
    seconds, counts = np.array(proposal_s).reshape(-1, 2).T
    return {
        "search": [
            {"scenes": kind, "expansions": budget, "aids": aids, **_summary(own)}
            for (kind, budget, aids), own in sorted(trials.items(), key=lambda item: item[0][0])
        ],
        "proposal_us": round(1e6 * seconds.sum() / max(counts.sum(), 1), 1),
        "networks": [{"network": name, **_ranking(model, examples, *keys)} for name, keys in _CONTRASTS.items()],
    }


def tables(result: dict[str, Any]) -> str:
    lines = [f"proposal_us: {result['proposal_us']}"]
    for rows in (result["search"], result["networks"]):
        lines.append("")
        for first, *rest in [rows[0], *(row.values() for row in rows)]:
            lines.append(f"{first:24}" + "".join(f"{value!s:>12}" for value in rest))
    return "\n".join(lines)


def _trials(problem: Problem, model: Model, remembers: bool) -> dict[tuple[int, str], _Trial]:
    runs = [(TO_THE_END, "plain"), *((budget, aids) for budget in _BUDGETS for aids in _AIDS)]
    trials, least = {}, np.nan
    for budget, aids in runs:
        began_s = time.thread_time()
        tree = problem.search(budget, model, remembers, proposals=_AIDS[aids][0], pruning=_AIDS[aids][1])
        seconds, score = time.thread_time() - began_s, tree.best.score
        total = np.nan if score.violation else score.total
        least = total if budget == TO_THE_END else least
        trials[budget, aids] = _Trial(not score.violation, total - least, len(tree.nodes), seconds)
    return trials


def _summary(trials: Sequence[_Trial]) -> dict[str, float]:
    passes, excess, branches, seconds = np.array(trials).T
    compared = max(np.isfinite(excess).sum(), 1)
    figures = {
        "pass": passes.mean(),
        "as_good": (excess <= _AS_GOOD).sum() / compared,
        "excess_cost": np.nansum(excess) / compared,
        "branches": branches.mean(),
        "ms": 1e3 * seconds.mean(),
    }
    return {"count": len(trials)} | {name: round(float(value), 3) for name, value in figures.items()}


def _ranking(model: Model, examples: Examples, network: str, *sources: str) -> dict[str, float | None]:
    own = [each for source in sources for each in examples.lists[network, source]]
    truth = np.array([each.target for each in own], bool)
    chances = getattr(model, network).chance(np.array([each.inputs for each in own])) if own else np.zeros(0)
    figures = {"count": len(own), "positive": int(truth.sum()), "auc": area_under_curve(chances, truth)}
    if network == "pruner":
        figures |= {"pruned": int((chances > DOOMED).sum()), "wrongly": int((chances[~truth] > DOOMED).sum())}
    return figures


def area_under_curve(scores: Array, truth: Array) -> float | None:
    """The chance that a positive outscores a negative. None unless there are both."""
    positive, negative = int(truth.sum()), int((~truth).sum())
    if not positive or not negative:
        return None
    return round(float(rankdata(scores)[truth].sum() - positive * (positive + 1) / 2) / (positive * negative), 3)
