"""The roads that meet at a junction or a roundabout."""

import math

from drive_sim.generate.dice import Dice
from drive_sim.maps.network import End, Network
from drive_sim.maps.spec import Way
from drive_sim.maps.spine import straight

# By quarter turns anticlockwise from the main road's approach, which is 0, and in that order. Each faces the middle.
Arms = dict[int, End]

ARM_NUMBERS: dict[Way, int] = {"right": 1, "straight": 2, "left": 3}
APPROACH_M = 30.0  # the main road is straight for this long on either side


def lay_arms(
    network: Network,
    dice: Dice,
    approach: End,
    sides: list[int],
    onward: int,
    radius_m: float,
    side_m: float,
    skew: float = 0.0,
) -> tuple[Arms, End]:
    """Arms that begin `radius_m` from the middle, and the far end of the onward one. `skew` turns arms 1 and 3."""
    middle, side_road = approach.pose.ahead(radius_m), approach.section.side_road(dice)
    arms, far_ends = {0: approach}, {}
    for number in sorted([*sides, onward]):
        mouth = middle.turned((number - 2) * math.pi / 2 + skew * (number % 2)).ahead(radius_m)
        section, length_m = (approach.section, APPROACH_M) if number == onward else (side_road, side_m)
        arms[number], far_ends[number] = network.lay(straight(mouth, length_m), section)
    return arms, far_ends[onward]
