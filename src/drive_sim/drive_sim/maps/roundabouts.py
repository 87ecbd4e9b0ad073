"""Roundabouts of one lane, where those who enter give way."""

import math
from itertools import pairwise

from drive_sim.generate.dice import Dice
from drive_sim.maps.arms import lay_arms
from drive_sim.maps.connectors import connect
from drive_sim.maps.network import End, Network
from drive_sim.maps.section import KERB_M
from drive_sim.maps.spine import Pose, arc

_MOUTH = 0.6  # radians round the ring, from an arm's axis to its entry or its exit
_RING_WIDTH_M = 5.0
_RING_MPS2 = 2.0


def roundabout(network: Network, dice: Dice, end: End, sides: list[int], onward: int, side_m: float) -> End:
    """`sides` and `onward` number the arms, as `Arms` does. Returns the far end of the onward one."""
    section = end.section
    half_width_m = max(section.half_width_m, section.lane_width_m * min(section.lanes, 2))
    ring_m = (half_width_m + dice.uniform(5.5, 8)) / math.sin(_MOUTH)
    to_apex_m = (ring_m * math.sin(_MOUTH) - half_width_m / 2) / math.cos(_MOUTH)
    radius_m = ring_m * math.cos(_MOUTH) + to_apex_m * (1 + math.sin(_MOUTH))
    arms, far_end = lay_arms(network, dice, end, sides, onward, radius_m, side_m)
    middle = end.pose.ahead(radius_m)
    axes = [middle.heading + (number - 2) * math.pi / 2 for number in arms]
    cuts = [axis + side * _MOUTH for axis in axes for side in (-1, 1)]
    cuts.append(cuts[0] + 2 * math.pi)
    ring = [_ring_piece(network, middle, ring_m, *angles) for angles in pairwise(cuts)]
    network.link(*ring, ring[0])
    for index, (axis, arm) in enumerate(zip(axes, arms.values(), strict=True)):
        before, after = ring[2 * index - 1], ring[2 * index + 1]
        network.change(after, right_marking=section.edge_marking)
        for id in arm.arriving:
            network.change(id, control="yield")
            entry = connect(network, id, after, (axis + math.pi, axis + _MOUTH + math.pi / 2), turn="right")
            network.change(entry, right_marking=section.edge_marking if id == arm.arriving[-1] else "none")
        for id in arm.leaving:
            way_out = connect(network, before, id, (axis - _MOUTH + math.pi / 2, axis), turn="right")
            network.change(way_out, right_marking=section.edge_marking if id == arm.leaving[-1] else "none")
    if section.pavement_m:
        _lay_pavements(network, middle, ring_m, list(arms.values()), cuts)
    return far_end


def _lay_pavements(network: Network, middle: Pose, ring_m: float, arms: list[End], cuts: list[float]) -> None:
    """From each arm to the next, round the outside."""
    kerb_m, width_m = _RING_WIDTH_M / 2 + arms[0].section.parking_m, arms[0].section.pavement_m
    for arm, following, first, last in zip(arms, arms[1:] + arms[:1], cuts[1::2], cuts[2::2], strict=True):
        spine = arc(middle, ring_m, first, last)
        id = network.add_pavement(spine.offset(-kerb_m, KERB_M), spine.offset(-kerb_m - width_m, KERB_M))
        connect(network, arm.arriving_pavement[0], id, (arm.pose.heading, spine.start.heading), left_marking="kerb")
        headings = (spine.end.heading, following.pose.turned_round().heading)
        connect(network, id, following.leaving_pavement[0], headings, left_marking="kerb")


def _ring_piece(network: Network, middle: Pose, radius_m: float, from_angle: float, to_angle: float) -> int:
    spine = arc(middle, radius_m, from_angle, to_angle)
    left, right = spine.offset(_RING_WIDTH_M / 2), spine.offset(-_RING_WIDTH_M / 2)
    limit_mps = math.sqrt(_RING_MPS2 * radius_m)
    return network.add(left, right, left_marking="kerb", turn="straight", speed_limit_mps=limit_mps)
