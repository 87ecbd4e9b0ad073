"""What the panels share. Colours are BGR."""

from lanestack_cli.lettering import FAINT_INK, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import STATUS_COLOURS, Colour
from planner.explanation import Explanation
from planner.others.tracks import Track

PAGE: Colour = (22, 16, 12)
PANEL: Colour = (33, 24, 18)
RULE: Colour = (70, 56, 46)
WINNER: Colour = STATUS_COLOURS["ok"]
RUNNER_UP: Colour = (255, 184, 96)
PASSED: Colour = (186, 176, 168)
FAILED: Colour = (104, 104, 226)
GHOST: Colour = (255, 140, 200)
MET: Colour = (84, 180, 255)

MARGIN, HEADING = 16, 44


def colour_of(explanation: Explanation, option: int) -> Colour:
    chosen = {explanation.runner_up: RUNNER_UP, explanation.winner: WINNER}
    return chosen.get(option, FAILED if explanation.options[option].score.failed else PASSED)


def back_to_front(explanation: Explanation) -> list[tuple[int, int]]:
    """Each option with its line's thickness. The runner-up's is the thickest, so it shows from under the winner."""
    chosen = {explanation.runner_up: 5, explanation.winner: 3}
    others = [(option, 1) for option in range(len(explanation.options)) if option not in chosen]
    return others + [(option, thickness) for option, thickness in chosen.items() if option is not None]


def name_of(track: Track) -> str:
    return track.label if track.label == "ghost" else f"{track.label} {track.id}"


def head(panel: Array, title: str) -> None:
    panel[: HEADING - 8] = PANEL
    write(panel, title, (MARGIN, HEADING / 2), 15, FAINT_INK)
