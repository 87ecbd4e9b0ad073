"""Drive as good recorded drivers do, and in a way that seldom needs an intervention. It is only to break ties."""

import numpy as np

from lanestack_core.arrays import Array
from planner.candidates import Candidates
from planner.learned.model import MANNER_INPUTS
from planner.learned.plan_features import plan_features
from planner.situation import Situation

SEARCH_LOWERS_IT = True
_UNLIKE, _INTERVENTION = 0.15, 0.25
_MOVES_M = 5.0


def cost(candidates: Candidates, situation: Situation) -> Array:
    """Standing still never needs an intervention, so it is given the worst score: no model can freeze the car."""
    model = situation.model
    if model is None:
        return np.zeros(len(candidates))
    features = np.array([plan_features(branch) for branch in candidates.branches])
    merit = _UNLIKE * model.likeness.chance(features[:, :MANNER_INPUTS])
    merit += _INTERVENTION * (1 - model.intervention.chance(features))
    moves = np.clip((candidates.station[:, -1] - candidates.station[:, 0]) / _MOVES_M, 0, 1)
    return np.asarray(_UNLIKE + _INTERVENTION - moves * merit)
