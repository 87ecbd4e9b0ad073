"""The chosen triggers, from the files in `triggers/`."""

import importlib
import math
import pkgutil
from types import ModuleType

from data_engine.mining import triggers
from data_engine.mining.history import History


class TriggerSet:
    """`chosen` has `name` or `name:threshold`, separated by commas. Empty means all. Raises ValueError."""

    def __init__(self, chosen: str) -> None:
        known = sorted(found.name for found in pkgutil.iter_modules(triggers.__path__))
        self._triggers: dict[str, tuple[ModuleType, float]] = {}
        for entry in [each for each in map(str.strip, chosen.split(",")) if each] or known:
            name, _, threshold = map(str.strip, entry.partition(":"))
            if name not in known:
                raise ValueError(f"{name:.60} is not one of {', '.join(known)}")
            self._triggers[name] = importlib.import_module(f"{triggers.__name__}.{name}"), _threshold(threshold)

    @property
    def names(self) -> list[str]:
        return list(self._triggers)

    def fired(self, history: History) -> dict[str, float]:
        """The score of each that has reached its threshold."""
        scores = {name: float(module.score(history)) for name, (module, _) in self._triggers.items()}
        return {name: round(score, 2) for name, score in scores.items() if self._triggers[name][1] <= score < math.inf}


def _threshold(text: str) -> float:
    try:
        if 0 < (threshold := float(text or 1)) < math.inf:
            return threshold
    except ValueError:
        pass
    raise ValueError("a threshold must be a number above 0")
