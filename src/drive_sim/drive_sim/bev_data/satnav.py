"""What a satnav would know of a world: one line along the middle of each carriageway, a few metres out."""

from collections.abc import Sequence

import numpy as np

from bev_fusion.learned.lane_graph.navigation import NavigationMap
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph, Lanelet
from lanestack_core.pose import Pose

_SPACING_M, _SHIFT_M, _JITTER_M = 15.0, 1.5, 0.7


def satnav(
    graph: LaneGraph, route: Sequence[int], odom_from_world: Pose, seed: int, roads: Sequence[Lanelet] = ()
) -> NavigationMap:
    """`route` has the ids of its lanelets. Which of a road's lanes they are does not show."""
    random = np.random.default_rng([seed, 7])
    shift = random.normal(0, _SHIFT_M, 2)

    def coarse(points: Array) -> Array:
        line = polyline.cleaned(odom_from_world.apply(points)[:, :2])
        length_m = polyline.stations(line)[-1]
        line = polyline.points_at(line, np.linspace(0, length_m, int(length_m / _SPACING_M) + 2))
        return np.asarray(line + shift + random.normal(0, _JITTER_M, line.shape))

    outermost = [each for each in roads if each.kind == "road" and each.turn == "none" and each.right_neighbour is None]
    taken = np.vstack([_middle(graph, graph.lanelet(id)) for id in route])
    return NavigationMap(coarse(taken), tuple(coarse(_middle(graph, each)) for each in outermost))


def _middle(graph: LaneGraph, lanelet: Lanelet) -> Array:
    """Of all the lanes that run abreast of it."""
    abreast = {lanelet.id: lanelet}
    for side in ("left_neighbour", "right_neighbour"):
        at = lanelet
        while (id := getattr(at, side)) is not None and id not in abreast:
            at = abreast[id] = graph.lanelet(id)
    shares = np.linspace(0, 1, int(lanelet.length_m / 4) + 2)
    lines = [
        [np.interp(shares * each.length_m, each.stations, axis) for axis in each.centre.T] for each in abreast.values()
    ]
    return np.asarray(np.mean(lines, axis=0).T)
