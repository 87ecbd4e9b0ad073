"""The lanes are not where the map has them: the model is wrong, or the road has changed."""

from data_engine.mining.agreement import disagreements
from data_engine.mining.history import History

_TOLERANCE_M, _FOR_S = 0.3, 1.0


def score(history: History) -> float:
    """The lines a frame that only the model has, or only the map."""
    recent = history.last(_FOR_S)
    counts = [disagreements(each.lines, each.mapped, _TOLERANCE_M) for each in recent if each.mapped is not None]
    return sum(counts) / max(len(recent), 1)
