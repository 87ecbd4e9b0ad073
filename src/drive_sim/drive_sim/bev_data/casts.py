"""Who is about on a drive: everyday traffic, and often something that everyday traffic seldom shows."""

from typing import Any

from drive_sim.generate.dice import Dice
from drive_sim.maps import MapSpec
from drive_sim.traffic import TrafficSettings

_BODIES = ("car", "van", "truck")


def random_casts(dice: Dice, spec: MapSpec, speed_mps: float) -> list[TrafficSettings]:
    """To be tried in turn, since a road may have no place for what is staged. The last always fits."""
    usual = {
        "vehicles_per_km": dice.choice([(1, 8), (3, 35), (3, 35)]),
        "cyclists_per_km": (0, 8),
        "pedestrians_per_km": (0, 60),
    }
    stagings = [_cut_in, _queue, _file, _file, _file]
    stagings += [_parked] * (spec.road != "highway") + [_walker] * 4 * (spec.road == "urban")
    stagings += [_screen] * 3 * _has_a_junction(spec)
    staged = [usual | stage(dice, spec, speed_mps) for stage in dice.sample(stagings, 2 * dice.chance(0.75))]
    return [TrafficSettings.model_validate(each) for each in (*staged, usual)]


def _file(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    """Vehicles close behind each other, across our way or beside it."""
    file = {"speed_mps": (0.7 * speed_mps, 1.2 * speed_mps), "count": (3, 9), "headway_s": (0.6, 2.5)}
    if _has_a_junction(spec):
        roads = dice.sample(["oncoming", "left", "right"], dice.randint(1, 2))
        return {"scripted": [file | {"road": road, "arrives_s": (0, 4)} for road in roads]}
    if "merge" in spec.features and dice.chance(0.6):
        return {"scripted": [file | {"road": "main", "arrives_s": (0, 3)}]}
    return {"scripted": [file | {"lane": dice.sign(), "ahead_m": (10, 60)}]}


def _cut_in(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    cut = {"cut_in_at_s": (0, 2), "cut_in_takes_s": (1.5, 4), "label": dice.choice(["car", "car", "truck"])}
    brakes = {"at_s": (0.5, 3), "speed_mps": (0, speed_mps), "rate_mps2": (2, 6)}
    start = {"lane": dice.sign(), "ahead_m": (8, 35), "speed_mps": (0.6 * speed_mps, 1.2 * speed_mps)}
    return {"scripted": [start | cut | {"after_cut_in": [brakes]}]}


def _queue(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    sets_off = {"at_s": (0, 6), "speed_mps": speed_mps}
    return {"scripted": [{"ahead_m": (30, 55), "speed_mps": 0, "count": (1, 3), "changes": [sets_off]}]}


def _parked(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    return {"parked": [{"body": dice.choice(_BODIES), "aside_m": (0.2, 2.5), "count": (1, 8), "ahead_m": (15, 60)}]}


def _screen(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    """A parked row between us and what comes along the road across."""
    road, side = dice.choice([("left", "right"), ("left", "right"), ("right", "left")])
    row = {"body": dice.choice([*_BODIES, "truck", "truck"]), "aside_m": (0.2, 3), "count": (2, 9), "ahead_m": (-6, 3)}
    file = {"road": road, "arrives_s": (0, 4), "speed_mps": (0.7 * speed_mps, 1.2 * speed_mps), "count": (1, 4)}
    return {"parked": [row | {"road": road, "side": side}], "scripted": [file] * dice.chance(0.7)}


def _walker(dice: Dice, spec: MapSpec, speed_mps: float) -> dict[str, Any]:
    walker = {"ahead_m": (7, 35), "side": dice.choice(["left", "right"]), "lead_s": (0, 6)}
    hidden = {"ahead_m": (18, 45), "hidden_by": dice.choice(_BODIES), "lead_s": (0, 2)}
    crosser = {"crossing": 1, "side": dice.choice(["left", "right"]), "lead_s": (0, 8)}
    kinds = [walker, hidden, *[crosser] * (_has_a_junction(spec) or "crossing" in spec.features)]
    return {"walkers": [dice.choice(kinds) for _ in range(dice.randint(1, 3))]}


def _has_a_junction(spec: MapSpec) -> bool:
    return bool({"t_junction", "crossroads"} & {*spec.features})
