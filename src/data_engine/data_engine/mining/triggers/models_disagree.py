"""The shadow model finds other lanes than the one that drives."""

from data_engine.mining.agreement import disagreements
from data_engine.mining.history import History

_TOLERANCE_M, _FOR_S = 0.3, 1.0


def score(history: History) -> float:
    """The lines a frame that only one of them has."""
    recent = history.last(_FOR_S)
    counts = [disagreements(each.lines, each.shadow, _TOLERANCE_M) for each in recent if each.shadow is not None]
    return sum(counts) / max(len(recent), 1)
