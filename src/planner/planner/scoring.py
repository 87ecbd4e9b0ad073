"""Choose among candidates: gates say which may be driven, and costs say which of those is best."""

from __future__ import annotations

import importlib
import math
import pkgutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from lanestack_core.arrays import Array

if TYPE_CHECKING:
    from planner.candidates import Candidates
    from planner.situation import Situation


@dataclass(frozen=True)
class Score:
    """`failed` holds the reason of each gate that a candidate fails, and `costs` each of its weighted costs.

    The least `violation` wins, and then the least `total`. `floor` is the part of that which no child will be below.
    """

    violation: float
    failed: tuple[str, ...]
    total: float
    floor: float
    costs: dict[str, float]


class Scorer:
    def __init__(self, gates: Sequence[str], costs: Sequence[str]) -> None:
        self._gates = [_module("gates", name) for name in gates]
        self._costs = {name: (_module("costs", name), weight) for name, weight in map(_name_and_weight, costs)}
        self._lasting = np.array([not getattr(module, "SEARCH_LOWERS_IT", False) for module, _ in self._costs.values()])

    def scores(self, candidates: Candidates, situation: Situation) -> list[Score]:
        violations = _table([gate.violation(candidates, situation) for gate in self._gates], len(candidates))
        costs = _table(
            [weight * each.cost(candidates, situation) for each, weight in self._costs.values()], len(candidates)
        )
        floors = (costs @ self._lasting).tolist()
        return [
            Score(sum(amounts), self._failed(amounts), sum(own), floor, dict(zip(self._costs, own, strict=True)))
            for amounts, own, floor in zip(violations.tolist(), costs.tolist(), floors, strict=True)
        ]

    def _failed(self, amounts: Sequence[float]) -> tuple[str, ...]:
        return tuple(gate.REASON for gate, amount in zip(self._gates, amounts, strict=True) if amount > 0)


def _table(columns: Sequence[Array], count: int) -> Array:
    return np.array(columns, float).reshape(len(columns), count).T


def _name_and_weight(entry: str) -> tuple[str, float]:
    name, _, text = entry.partition(":")
    weight = float(text or 1)
    if not 0 <= weight < math.inf:
        raise ValueError(f"costs: the weight in {entry} must be finite and not negative")
    return name, weight


@cache
def _module(folder: str, name: str) -> ModuleType:
    package = importlib.import_module(f"planner.{folder}")
    known = sorted(found.name for found in pkgutil.iter_modules(package.__path__))
    if name not in known:
        raise ValueError(f"{folder}: {name} is not one of {', '.join(known)}")
    return importlib.import_module(f"planner.{folder}.{name}")
