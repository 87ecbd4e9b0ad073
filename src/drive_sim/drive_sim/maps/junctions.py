"""T-junctions and crossroads."""

import math

from drive_sim.generate.dice import Dice
from drive_sim.maps.arms import Arms, lay_arms
from drive_sim.maps.connectors import CROSSING_APRON_M, add_crossing, connect, connect_pavements, headings_between
from drive_sim.maps.network import End, Network
from drive_sim.maps.right_of_way import set_right_of_way
from drive_sim.maps.spec import JunctionControl, MapSpec
from lanestack_core.lane_graph import Turn

_RIGHT, _STRAIGHT, _LEFT = 1, 2, 3  # quarter turns anticlockwise, from the arm that a car comes from
_TURNS: dict[int, Turn] = {_RIGHT: "right", _STRAIGHT: "straight", _LEFT: "left"}


def junction(
    network: Network,
    dice: Dice,
    end: End,
    sides: list[int],
    onward: int,
    control: JunctionControl,
    side_m: float,
    spec: MapSpec,
) -> End:
    """`sides` and `onward` number the arms, as `Arms` does. Returns the far end of the onward one."""
    apron_m = CROSSING_APRON_M if end.section.pavement_m else 0.0
    skew = dice.maybe(0.5, -0.2, 0.2) if onward == _STRAIGHT else 0.0
    corner_m = dice.uniform(6, 9) + end.section.pavement_m / 2
    half_width_m = max(end.section.kerb_offset_m, end.section.lane_width_m * min(end.section.lanes, 2))
    radius_m = (half_width_m + corner_m) * math.tan(math.pi / 4 + abs(skew) / 2) + apron_m
    arms, far_end = lay_arms(network, dice, end, sides, onward, radius_m, side_m, skew)
    for number in arms:
        _connect_arm(network, arms, number, {0: onward, onward: 0}.get(number), apron_m)
    connect_pavements(network, list(arms.values()), apron_m)
    walk_signals = set_right_of_way(network, dice, arms, control, 2 * radius_m, spec)
    if apron_m:
        for number, arm in arms.items():
            signal = walk_signals.get(number)
            add_crossing(network, arm, control="signal" if signal else "none", signal=signal)
    return far_end


def _connect_arm(network: Network, arms: Arms, number: int, main_exit: int | None, apron_m: float) -> None:
    """All lanes go on to one exit. Only the lane nearest to each other exit goes there, so no two paths cross."""
    arm = arms[number]
    exits = {(other - number) % 4: arms[other] for other in arms if other != number and arms[other].leaving}
    through = (main_exit - number) % 4 if main_exit is not None else _STRAIGHT if _STRAIGHT in exits else min(exits)
    kerbside_exit = min((other - number) % 4 for other in arms if other != number)
    for quarters, target in exits.items() if arm.arriving else ():
        if quarters == through:
            pairs = list(zip(arm.arriving, target.leaving[-len(arm.arriving) :], strict=False))
        else:
            side = 0 if quarters > through else -1
            pairs = [(arm.arriving[side], target.leaving[side])]
        ids = [connect(network, *pair, headings_between(arm, target), apron_m, turn=_TURNS[quarters]) for pair in pairs]
        network.set_abreast(ids)
        if quarters == kerbside_exit:
            network.change(ids[-1], right_marking=arm.section.edge_marking)
