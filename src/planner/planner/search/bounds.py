"""What a branch asks of the speed profile, as a (ROWS, KNOTS) table. Infinity asks for nothing.

Each row bounds a quantity of the distance s and the speed v from above, so that a child's bounds are the least of its
parent's and its decision's.

| Row | Quantity | |
|---|---|---|
| BEHIND, AHEAD | s, -s | Clear of road users, and short of stops |
| ROOM | s + an emergency stop | Should the vehicle ahead brake as hard as it can |
| HEADWAY | s + the headway + a gentle stop | Comfortable following |
| STOPPABLE | s + a gentle stop | Towards a line, or a road user that has yet to clear the way |
| EARLY, LATE, FAST, SLOW | s, -s, v, -v | For a destination |
"""

import numpy as np

from lanestack_core.arrays import Array
from planner.motion import KNOTS
from planner.pedals import DISTANCE, SPEED, Pedals
from planner.settings import PlannerSettings

ROWS = 9
BEHIND, AHEAD, ROOM, HEADWAY, STOPPABLE, EARLY, LATE, FAST, SLOW = range(ROWS)
# The columns of the terms: the factors of s, v and v², and a penalty that is quadratic up to KNEE, and then straight.
OF_DISTANCE, OF_SPEED, OF_SQUARE, WEIGHT, KNEE = range(5)

GENTLE = 0.6  # of comfortable braking


def unbounded() -> Array:
    return np.full((ROWS, KNOTS), np.inf)


def terms(speed: float, comfortable: Pedals, urgent: Pedals, settings: PlannerSettings) -> Array:
    """(ROWS, 5). An excess of a stopping distance is weighed as the change of speed that would undo it."""
    gentle = 1 / (2 * GENTLE * comfortable.braking)
    table = np.array(
        [
            [1, 0, 0, 400, 0.5],
            [-1, 0, 0, 40, 0.5],
            [1, urgent.lost_s(settings.reaction_s), 1 / (2 * urgent.braking), 30, 1],
            [1, settings.headway_s, gentle, 16, 0.3],
            [1, 0.3, gentle, 20, 0.5],
            [1, 0, 0, 150, 0.5],
            [-1, 0, 0, 150, 0.5],
            [0, 1, 0, 60, 0.5],
            [0, -1, 0, 60, 0.5],
        ]
    )
    stopping = table[ROOM : STOPPABLE + 1]
    per_speed = stopping[:, OF_SPEED] + 2 * stopping[:, OF_SQUARE] * max(speed, 1.0)
    stopping[:, WEIGHT] /= per_speed**2
    stopping[:, KNEE] *= per_speed
    return table


def quantities(terms: Array, profile: Array) -> Array:
    """(ROWS, KNOTS): what the rows bound."""
    return np.asarray(terms[..., :WEIGHT] @ np.array([profile[DISTANCE], profile[SPEED], profile[SPEED] ** 2]))
