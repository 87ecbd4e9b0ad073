"""The tree as an indented list, with each option's cost and the gates that it fails."""

from collections.abc import Iterator

import numpy as np

from lanestack_cli.explanation.style import FAILED, HEADING, MARGIN, RULE, colour_of, head
from lanestack_cli.lettering import FAINT_INK, shortened, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import stroke
from planner.explanation import Explanation

_ROW, _INDENT, _SIZE = 21, 18, 14
_COST_X = 420
_MOST_INDENTS = 10


def tree_height(explanation: Explanation) -> int:
    """The pixels that all options take."""
    return HEADING + _ROW * len(explanation.options) + 4


def draw_tree(panel: Array, explanation: Explanation) -> None:
    options, shown = explanation.options, _best(explanation, (len(panel) - HEADING) // _ROW)
    some = f", of which the best {len(shown)} are listed" * (len(shown) < len(options))
    head(panel, f"The tree: {len(options)} options{some}. Expansions: {explanation.expansions}")
    nodes: dict[int | None, tuple[int, int]] = {}
    for row, (index, depth) in enumerate(_depth_first(explanation, shown, None, 0)):
        option, colour = options[index], colour_of(explanation, index)
        x, y = nodes[index] = MARGIN + 4 + min(depth, _MOST_INDENTS) * _INDENT, HEADING + row * _ROW + 6
        if parent := nodes.get(option.parent):
            stroke(panel, np.array([(parent[0], parent[1] + 6), (parent[0], y), (x, y)]), RULE)
        stroke(panel, np.array([(x, y), (x, y)]), colour, 7)
        write(panel, shortened(option.label, _SIZE, _COST_X - x - 70), (x + 10, y), _SIZE, colour)
        write(panel, f"{option.score.total:.1f}", (_COST_X, y), _SIZE, colour, "right")
        costs = sorted(option.score.costs.items(), key=lambda each: -each[1])[:3]
        note = "; ".join(option.score.failed) or ", ".join(f"{name} {cost:.1f}" for name, cost in costs if cost >= 0.05)
        note = shortened(note, 13, panel.shape[1] - _COST_X - 2 * MARGIN)
        write(panel, note, (_COST_X + MARGIN, y), 13, FAILED if option.score.failed else FAINT_INK)


def _best(explanation: Explanation, count: int) -> list[int]:
    """The winner, the runner-up and then the best others, each with its ancestors."""
    scores = [(option.score.violation, option.score.total) for option in explanation.options]
    shown: set[int] = set()
    for option in (explanation.winner, explanation.runner_up, *sorted(range(len(scores)), key=scores.__getitem__)):
        if len(more := shown | set(explanation.lineage(option))) <= count or not shown:
            shown = more
    return sorted(shown)


def _depth_first(
    explanation: Explanation, shown: list[int], parent: int | None, depth: int
) -> Iterator[tuple[int, int]]:
    for index in shown:
        if explanation.options[index].parent == parent:
            yield index, depth
            yield from _depth_first(explanation, shown, index, depth + 1)
