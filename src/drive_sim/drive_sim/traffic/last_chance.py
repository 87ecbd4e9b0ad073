"""What full braking can still do. Scripted road users that come out in front of our car keep within it."""

from collections.abc import Sequence

from drive_sim.actor import Actor
from drive_sim.traffic.script import Script

# The default vehicle's limits, and its lag together with the time between two plans.
_BRAKING_MPS2, _JERK_MPS3, _LAG_S = 6.0, 4.0, 0.45
_STEP_S = 0.05


def closing_m(
    ego: Actor, notice_s: float, its_speed: float = 0.0, changes: Sequence[tuple[float, float, float]] = ()
) -> float:
    """The most that our car gains on one ahead, if it brakes fully after `notice_s`. `changes` count from now."""
    script = Script(its_speed, changes=list(changes))
    speed, acceleration = ego.speed, max(ego.acceleration, 0.0)
    time_s = gained_m = most_m = 0.0
    while speed > 0:
        if time_s > notice_s + _LAG_S:
            acceleration = max(acceleration - _JERK_MPS3 * _STEP_S, -_BRAKING_MPS2)
        gained_m += (speed - its_speed) * _STEP_S
        most_m = max(most_m, gained_m)
        speed += acceleration * _STEP_S
        its_speed += script.acceleration(time_s, its_speed, _STEP_S) * _STEP_S
        time_s += _STEP_S
    return most_m
