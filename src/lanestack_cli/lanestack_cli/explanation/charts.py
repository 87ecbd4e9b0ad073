"""Distance over time, where branches that share a path come apart, and the costs of the winner and the runner-up."""

import numpy as np

from lanestack_cli.explanation import style
from lanestack_cli.explanation.labels import Labels
from lanestack_cli.explanation.style import HEADING, MARGIN, RULE, RUNNER_UP, WINNER
from lanestack_cli.lettering import FAINT_INK, INK, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import fill, stroke, tint
from planner.explanation import Explanation
from planner.motion import STEP_S, TIMES_S

_AXIS_PX = 58
_TICKS_M = (5, 10, 20, 50, 100, 200)
_NAME_PX, _SHARE_PX, _ROW = 116, 104, 32
_WORTH_A_BAR = 0.02


def draw_distances(panel: Array, explanation: Explanation) -> None:
    style.head(panel, "Distance over time, and who is in the winner's way")
    top_m = 1.1 * max([15.0, *(option.distance_m[-1] for option in explanation.options)])
    bottom, right = len(panel) - 2 * MARGIN, panel.shape[1] - MARGIN

    def pixels(time_s: Array | list[float], distance_m: Array | list[float]) -> Array:
        x, y = (
            np.interp(time_s, TIMES_S[[0, -1]], (_AXIS_PX, right)),
            np.interp(distance_m, (0, top_m), (bottom, HEADING)),
        )
        return np.column_stack([x, y])

    for tick_m in range(0, int(top_m) + 1, next(tick_m for tick_m in _TICKS_M if top_m < 7 * tick_m)):
        stroke(panel, rule := pixels([0, np.inf], [tick_m, tick_m]), RULE)
        write(panel, f"{tick_m} m", (_AXIS_PX - 6, rule[0, 1]), 12, FAINT_INK, "right")
    for second in range(round(TIMES_S[-1]) + 1):
        write(panel, f"{second} s", (pixels([second], [0])[0, 0], bottom + MARGIN), 12, FAINT_INK, "centre")

    named = []
    for track, _, _, spans_m in explanation.meetings:
        opacity, colour = np.zeros(panel.shape[:2], np.uint8), style.GHOST if track.label == "ghost" else style.MET
        for low, high in spans_m:
            for steps in _runs((low < top_m) & (high > 0)):
                times_s = TIMES_S[steps] + STEP_S / 2 * np.linspace(-1, 1, len(steps))
                fill(opacity, pixels(np.r_[times_s, times_s[::-1]], np.r_[low[steps], high[steps][::-1]]), [80])
        tint(panel, opacity, colour)
        if len(inside := np.argwhere(opacity == 80)):
            named.append(
                (style.name_of(track), inside[np.abs(inside - inside.mean(axis=0)).sum(axis=1).argmin()], colour)
            )
    for reason, distance_m, _ in explanation.halts:
        if distance_m < top_m:
            stroke(panel, rule := pixels([0, 1, np.inf], [distance_m] * 3), style.FAILED)
            named.append((reason, rule[1, ::-1], style.FAILED))
    for option, thickness in style.back_to_front(explanation):
        line = pixels(TIMES_S, explanation.options[option].distance_m)
        stroke(panel, line, style.colour_of(explanation, option), thickness)
    labels = Labels(panel)
    for name, at, colour in named:
        labels.add(name, at[::-1], colour)


def _runs(flags: Array) -> list[Array]:
    """The indices of each stretch of true flags. A lone one comes twice, so that it has a width."""
    indices = np.flatnonzero(flags)
    runs = np.split(indices, np.flatnonzero(np.diff(indices) > 1) + 1)
    return [run if len(run) > 1 else run.repeat(2) for run in runs if len(run)]


def draw_costs(panel: Array, explanation: Explanation) -> None:
    style.head(panel, "Costs, and their shares of the lead")
    pair = ((explanation.winner, WINNER), (explanation.runner_up, RUNNER_UP))
    rivals = [(explanation.options[option].score.costs, colour) for option, colour in pair if option is not None]
    shares = explanation.shares()
    most = {name: max(costs[name] for costs, _ in rivals) for own, _ in rivals for name in own}
    names = sorted((name for name in most if most[name] >= _WORTH_A_BAR), key=lambda name: -most[name])
    names = sorted(names[: (len(panel) - HEADING) // _ROW], key=lambda name: -shares.get(name, 0))
    scale = (panel.shape[1] - _NAME_PX - _SHARE_PX) / max([1.0, *most.values()])
    for row, name in enumerate(names):
        y = HEADING + row * _ROW
        write(panel, name, (MARGIN, y + 12), 13, INK)
        for place, (costs, colour) in enumerate(rivals):
            top, end = y + 13 * place, _NAME_PX + 1 + round(max(costs[name], 0) * scale)
            panel[top : top + 11, _NAME_PX:end] = colour
            write(panel, f"{costs[name]:.1f}", (end + 4, top + 5), 11, FAINT_INK)
        if abs(share := shares.get(name, 0)) >= 0.005:
            write(
                panel,
                f"{share:+.0%}",
                (panel.shape[1] - MARGIN, y + 12),
                13,
                WINNER if share > 0 else RUNNER_UP,
                "right",
            )
