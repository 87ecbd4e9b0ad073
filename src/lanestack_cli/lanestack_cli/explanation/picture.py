"""The page: the verdict in words, above four panels."""

from functools import partial

import numpy as np

from lanestack_cli.explanation.charts import draw_costs, draw_distances
from lanestack_cli.explanation.from_above import draw_from_above
from lanestack_cli.explanation.style import MARGIN, PAGE, PANEL, RUNNER_UP, WINNER
from lanestack_cli.explanation.tree import draw_tree, tree_height
from lanestack_cli.lettering import FAINT_INK, INK, shortened, write
from lanestack_core.arrays import Array
from lanestack_core.scene import Scene
from lanestack_core.vehicle import Vehicle
from planner.explanation import Explanation

WIDTH, HEIGHT = 1440, 880
_GAP, _TOP, _MIDDLE, _COSTS_LEFT = 8, 116, 556, 1074
_LEAST_TREE, _MOST_TREE = 160, 404


def draw_explanation(explanation: Explanation, scene: Scene, vehicle: Vehicle, title: str = "") -> Array:
    """(HEIGHT, WIDTH, 3) uint8 BGR, of `PlannerStage.explain()` and the scene that the stage was last given."""
    page = np.full((HEIGHT, WIDTH, 3), PAGE, np.uint8)
    below = _TOP + min(max(tree_height(explanation), _LEAST_TREE), _MOST_TREE) + _GAP
    for (top, bottom, left, right), draw in (
        ((_TOP, HEIGHT, _GAP, _MIDDLE), partial(draw_from_above, scene=scene, vehicle=vehicle)),
        ((_TOP, below, _MIDDLE, WIDTH), draw_tree),
        ((below, HEIGHT, _MIDDLE, _COSTS_LEFT), draw_distances),
        ((below, HEIGHT, _COSTS_LEFT, WIDTH), draw_costs),
    ):
        area = page[top : bottom - _GAP, left : right - _GAP]
        draw(panel := np.full_like(area, PANEL), explanation)
        area[:] = panel

    words = explanation.in_words() or ["there was no goal to search for"]
    for row, (line, colour) in enumerate(zip([title, *words], (FAINT_INK, WINNER, RUNNER_UP, INK), strict=False)):
        write(page, shortened(line, 16, WIDTH - 3 * MARGIN), (_GAP + MARGIN, 22 + 25 * row), 16, colour)
    return page
