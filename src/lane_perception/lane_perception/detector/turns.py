"""How a detector that is slower than the cameras shares its time."""

import os
from collections.abc import Collection, Sequence

_NICENESS = 10
_SLOW_S = 0.5


class Turns:
    """The front camera, which comes first in `names`, has every second turn."""

    def __init__(self, names: Sequence[str]) -> None:
        self._front, *self._further = names
        self._front_had_the_last = False

    def take(self, waiting: Collection[str]) -> str | None:
        further = next((name for name in self._further if name in waiting), None)
        if self._front in waiting and not (self._front_had_the_last and further):
            self._front_had_the_last = True
            return self._front
        if further:
            self._front_had_the_last = False
            self._further.remove(further)
            self._further.append(further)
        return further


def lateness(took_s: float) -> list[str]:
    """The warning for a look that took so long, while frames come in real time."""
    return [f"the detector takes over {_SLOW_S:g} s a frame, so road users are placed roughly or missed"] * (
        took_s > _SLOW_S
    )


def give_way() -> None:
    """The calling thread, and those that it starts, get the cores that the lanes and the planner leave."""
    os.nice(_NICENESS)
