"""Who goes first at a junction."""

from functools import partial

from drive_sim.generate.dice import Dice
from drive_sim.maps.arms import Arms
from drive_sim.maps.network import Network
from drive_sim.maps.signal_plan import signal_plan
from drive_sim.maps.spec import JunctionControl, MapSpec
from lanestack_core.lane_graph import Signal

_CLEARING_MPS = 10.0


def set_right_of_way(
    network: Network, dice: Dice, arms: Arms, control: JunctionControl, width_m: float, spec: MapSpec
) -> dict[int, Signal]:
    """Give each arriving lane its control. Returns the signal for walking over each arm, if there are signals."""
    if control in ("stop", "priority"):
        roads = [axis for axis in (0, 1) if axis in arms and axis + 2 in arms]
        major = None if control == "stop" and len(roads) == 2 and dice.chance(0.3) else dice.choice(roads)
        major = major if spec.gives_way is None else 1 if spec.gives_way else 0
        for number, arm in arms.items():
            for id in arm.arriving if number % 2 != major else ():
                network.change(id, control="stop" if control == "stop" else "yield")
        return {}

    # With plain signals, facing arms share a phase with those who walk beside them, and whoever turns gives way.
    protected = control == "protected_signal"
    phases = {number: index if protected else number % 2 for index, number in enumerate(arms)}
    walk_phases = {number: len(arms) if protected else 1 - number % 2 for number in arms}
    used = {*phases.values(), *(walk_phases.values() if arms[0].section.pavement_m else ())}
    greens_s = [dice.uniform(7, 12) if protected else dice.uniform(12, 25) for _ in used]
    if spec.green_s:
        greens_s = [dice.uniform(*spec.green_s) for _ in used]
    plan = partial(signal_plan, greens_s, width_m / _CLEARING_MPS, arms[0].section.speed_limit_mps)
    start = (dice.uniform(*spec.amber_at_s) - greens_s[0]) / plan()[0].cycle_s if spec.amber_at_s else dice.random()
    signals = plan(start)
    for number, arm in arms.items():
        for id in arm.arriving:
            network.change(id, control="signal", signal=signals[phases[number]])
    return {number: signals[phase] for number, phase in walk_phases.items() if phase in used}
