"""The optimiser for the winner: its speed profile is solved to the end, and its steering is evened out."""

import numpy as np

from planner.motion import KNOTS, STEP_S
from planner.pedals import DISTANCE, SPEED
from planner.search.course import ITERATIONS, Branch
from planner.steering import CURVATURE

_NOTICED_JERK_MPS3, _NOTICED_WINDING, _NOTICED_M = 1.0, 0.05, 0.1  # winding is of the curvature, in a second
_CHANGE = np.diff(np.eye(KNOTS), axis=0) / STEP_S


def smoothed(winner: Branch, leeway_m: float) -> Branch:
    """Under the same bounds, within the vehicle's limits, and about `leeway_m` or less to either side of its path."""
    course, profile = winner.course, winner.profile
    if not winner.label.startswith("stop"):
        profile = course.drive(winner.bounds, profile, 2 * ITERATIONS)
    steered = course.branch(winner, "smooth", winner.decided, winner.bounds, profile)
    distance, curvature = profile[DISTANCE], steered.path[CURVATURE]

    # A little more curvature at one knot moves each later one sideways, in proportion to the way between them.
    sideways = (np.maximum(distance[:, None] - distance, 0) * profile[SPEED] * STEP_S)[:, 1:]
    roughness = np.vstack([_CHANGE * profile[SPEED] ** 2 / _NOTICED_JERK_MPS3, _CHANGE / _NOTICED_WINDING])
    normal = roughness[:, 1:].T @ roughness[:, 1:] + sideways.T @ sideways / _NOTICED_M**2
    change = np.linalg.solve(normal, -roughness[:, 1:].T @ (roughness @ curvature))
    change *= leeway_m / max(np.abs(sideways @ change).max(), leeway_m, 1e-9)
    return course.branch(winner, "smooth", winner.decided, winner.bounds, profile, curvature + np.append(0, change))
