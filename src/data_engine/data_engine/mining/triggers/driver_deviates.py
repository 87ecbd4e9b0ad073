"""The driver has done something other than what was planned two seconds ago."""

import numpy as np

from data_engine.mining.history import History
from lanestack_core import polyline

_AFTER_S, _ASIDE_M, _SPEED_MPS = 2.0, 1.2, 4.0


def score(history: History) -> float:
    now_ns = history.now.stamp_ns
    plan = next((each for each in reversed(history.plans) if (now_ns - each.stamp_ns) * 1e-9 >= _AFTER_S), None)
    if plan is None or not len(plan.t):
        return 0.0
    moved, ego = history.then_from_now(plan.stamp_ns, now_ns), history.odometry.at(now_ns)
    if moved is None or ego is None:
        return 0.0
    path = polyline.cleaned(np.column_stack([plan.x, plan.y]))
    aside_m = float(polyline.locate(path, moved.translation[:2])[1]) if len(path) > 1 else 0.0
    faster_mps = ego.speed_mps - float(np.interp((now_ns - plan.stamp_ns) * 1e-9, plan.t, plan.speed))
    return max(abs(aside_m) / _ASIDE_M, abs(faster_mps) / _SPEED_MPS)
