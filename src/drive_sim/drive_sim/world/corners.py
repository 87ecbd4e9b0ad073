"""Buildings that stand right at a junction's corners, and hide the road across."""

import cmath

import numpy as np

from drive_sim.world import things
from drive_sim.world.look import Style
from drive_sim.world.site import Site, as_places
from lanestack_core.lane_graph import Lanelet

_SIDE_M = 20.0
_VERGE_M = 1.6  # room for signs
_SET_BACKS_M = np.arange(0.5, 15, 0.5)


def build_on_corner(lanelet: Lanelet, site: Site, style: Style) -> None:
    """Inside the bend of a lanelet that turns right along the kerb, as near to it as there is room."""
    if lanelet.turn != "right" or lanelet.kind != "road" or lanelet.right_neighbour is not None:
        return
    border = as_places(lanelet.right)
    onward = complex(border[1] - border[0]) / abs(border[1] - border[0])
    apex = complex(border[0] + onward * ((border[-1] - border[0]) / onward).real)
    plot_m, yaw = _SIDE_M + 2 * _VERGE_M, cmath.phase(onward)
    for set_back_m in _SET_BACKS_M:
        place = apex - onward * (1 + 1j) * (set_back_m + plot_m / 2)
        if site.claim(place, yaw, plot_m, plot_m):
            site.stand(things.building(style.dice("corner", lanelet.id), style, _SIDE_M, _SIDE_M), place, yaw)
            return
