"""Random bends and hills that suit a speed. A run of road starts and ends straight and level."""

import math

from drive_sim.generate.dice import Dice
from drive_sim.maps.spine import Knots

LATERAL_MPS2 = 1.8  # in the tightest lane of the tightest bend, at the speed limit

_MAX_HEADING = math.radians(60)  # from +x: a road that always gains ground cannot come back to itself
_TRANSITION_S = 2.0
_MIN_RADIUS_M = 60.0
_BEND_ANGLES = (0.3, 1.1)


def bends(
    dice: Dice, length_m: float, heading: float, speed_mps: float, half_width_m: float, curviness: float
) -> Knots:
    """The curvatures of a run."""
    transition_m = _TRANSITION_S * speed_mps
    knots = [(0.0, 0.0)]
    while curviness:
        start_m = knots[-1][0] + dice.uniform(5, 20 + 150 * (1 - curviness))
        radius_m = tightest_radius_m(speed_mps, half_width_m) * dice.log_uniform(1, 1.8) / curviness
        room_m = length_m - start_m - transition_m
        if room_m <= transition_m:
            break
        angle = min(dice.uniform(*_BEND_ANGLES), room_m / radius_m) * dice.sign()
        if abs(heading + angle) > _MAX_HEADING:
            angle = -math.copysign(angle, heading)
        angle = math.copysign(min(abs(angle), _MAX_HEADING + abs(heading)), angle)
        knots += bend(start_m, angle, radius_m, speed_mps)
        heading += angle
    return [*knots, (length_m, 0.0)]


def bend(start_m: float, angle: float, radius_m: float, speed_mps: float) -> Knots:
    """A clothoid, an arc and a clothoid."""
    transition_m = _TRANSITION_S * speed_mps
    turning_m = max(abs(angle) * radius_m, transition_m)
    stations = (0, transition_m, turning_m, turning_m + transition_m)
    return [(start_m + at, share * angle / turning_m) for at, share in zip(stations, (0, 1, 1, 0), strict=True)]


def tightest_radius_m(speed_mps: float, half_width_m: float) -> float:
    return max(speed_mps**2 / LATERAL_MPS2, _MIN_RADIUS_M) + half_width_m


def hills(dice: Dice, length_m: float, z: float, speed_mps: float, max_slope: float) -> Knots:
    """The grades of a run. Crests are round enough to see over, and the road tends back to z = 0."""
    radius_m = max(1500, 6 * speed_mps**2)
    knots = [(0.0, 0.0)]
    while (left_m := length_m - knots[-1][0]) > 1e-6:
        span_m = dice.uniform(150, 500)
        span_m = left_m if left_m < span_m + 100 else span_m
        grade = min(dice.uniform(0, max_slope), span_m / 3 / radius_m) * (1 if dice.gauss(0, 20) > z else -1)
        start_m = knots[-1][0]
        knots += [(start_m + span_m / 3, grade), (start_m + span_m * 2 / 3, grade), (start_m + span_m, 0.0)]
        z += grade * span_m * 2 / 3
    return knots
