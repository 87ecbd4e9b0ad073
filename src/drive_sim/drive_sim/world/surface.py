"""The ground that a lanelet brings: itself, and shoulders, kerbs, medians and banks as far as there is room."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np

from drive_sim.maps.section import KERB_M
from drive_sim.world.edges import Edge, left_normals
from drive_sim.world.look import Finish, Style
from drive_sim.world.mesh import band, lengthwise_lines
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet

FAST_MPS = 24.0  # roads with this limit or more have hard shoulders and barriers

_UNDER_M = 0.01  # what may overlap a lane lies this much lower, so that the lane is seen
_OVERLAP_M = 0.6  # more than the error in an edge's room
_KERB_WIDTH_M = 0.16
FOOTWAY_M = 2.2
_PAVED_GAP_M = 2.0
_PARKING_GAP_M = 3.5
_BANK_M, _BANK_SLOPE = 8.0, 0.25  # its foot is under the terrain


def surface(lanelet: Lanelet, edges: list[Edge], style: Style) -> Iterator[Array]:
    """Batches of triangles."""
    finish = {"road": style.road, "cycle": style.cycle_lane, "pavement": style.pavement, "crossing": style.paving}
    sunk = (0, 0, {"road": 0, "cycle": _UNDER_M / 2}.get(lanelet.kind, _UNDER_M))
    for left, right in pairwise(lengthwise_lines(lanelet.left - sunk, lanelet.right - sunk)):
        yield band(left, right, finish[lanelet.kind])
    if lanelet.kind == "crossing":
        return
    for edge in edges:
        if lanelet.kind == "pavement":
            yield from _beside_pavement(edge, style)
        elif edge.marking == "kerb":
            yield from _kerbed(edge, style)
        else:
            yield from _unkerbed(edge, style)
    left, right = lanelet.left, lanelet.right
    for links, end in ((lanelet.predecessors, (right[0], left[0])), (lanelet.successors, (left[-1], right[-1]))):
        if not links and 0.1 < np.linalg.norm(end[0] - end[1]) < 2 * _BANK_M:
            brink = np.array(end) - (0, 0, KERB_M + 2 * _UNDER_M if lanelet.kind == "pavement" else 2 * _UNDER_M)
            yield band(brink + _BANK_M * (left_normals(brink) - (0, 0, _BANK_SLOPE)), brink, style.terrain)


def shoulder_m(edge: Edge, style: Style) -> float:
    fast = edge.lanelet.speed_limit_mps >= FAST_MPS and edge.side < 0
    return style.hard_shoulder_m if fast else style.shoulder_m


def _unkerbed(edge: Edge, style: Style) -> Iterator[Array]:
    in_junction = edge.lanelet.turn != "none" and edge.marking == "none"
    paved_gap_m = np.where(edge.faces_lane, np.inf if in_junction else _PAVED_GAP_M, _PARKING_GAP_M)
    paved = edge.most_room_m < paved_gap_m
    # Even where two lanes touch, a little paving under the joint hides any crack in the map.
    width_m = _at_points(np.where(paved, edge.most_room_m + _OVERLAP_M, shoulder_m(edge, style)), np.maximum)
    is_joint = edge.lanelet.right_neighbour is not None and edge.side < 0
    finish = style.paving if in_junction else style.shoulder
    yield _strip(edge, (0, -_UNDER_M), (width_m, -_UNDER_M), finish, ~(paved & is_joint))
    yield _bank(edge, width_m, -_UNDER_M, style, ~paved)


def _kerbed(edge: Edge, style: Style) -> Iterator[Array]:
    built = (edge.least_room_m > 0) | ~edge.faces_lane
    is_median = edge.faces_lane | (edge.side > 0 and edge.lanelet.turn != "none")
    room_m = _at_points(edge.least_room_m, np.minimum)
    reach_m = _at_points(np.where(edge.faces_lane, (edge.least_room_m + _OVERLAP_M) / 2, FOOTWAY_M), np.minimum)
    width_m = np.maximum(np.minimum(reach_m, room_m), _KERB_WIDTH_M)
    top_m, behind = KERB_M - 2 * _UNDER_M, built & (edge.most_room_m > 0)
    yield _strip(edge, (0, -KERB_M), (0, KERB_M), style.kerb, built)
    yield _strip(edge, (0, KERB_M), (_KERB_WIDTH_M, KERB_M), style.kerb, built)
    yield _strip(edge, (0, -_UNDER_M), (_OVERLAP_M, -_UNDER_M), style.paving, ~built)
    for finish, chosen in ((style.median, is_median), (style.pavement, ~is_median)):
        yield _strip(edge, (_KERB_WIDTH_M, top_m), (width_m, top_m), finish, behind & chosen)
    yield _bank(edge, width_m, top_m, style, behind & np.isinf(edge.most_room_m))


def _beside_pavement(edge: Edge, style: Style) -> Iterator[Array]:
    if edge.marking == "kerb":
        own = edge.most_room_m > 0  # else it is the lane's
        yield _strip(edge, (0, -2 * KERB_M), (0, 0), style.kerb, own)
        yield _strip(edge, (-_KERB_WIDTH_M, 0), (0, 0), style.kerb, own)
        road_m = -KERB_M - 2 * _UNDER_M
        gap_m = _at_points(np.nan_to_num(edge.most_room_m, posinf=0) + _OVERLAP_M, np.maximum)
        yield _strip(edge, (0, road_m), (gap_m, road_m), style.shoulder, own)
    else:
        yield _bank(edge, 0.0, -2 * _UNDER_M, style, edge.least_room_m > 0)


def _bank(edge: Edge, out_m: float | Array, up_m: float, style: Style, chosen: Array) -> Array:
    """Down from the brink, and through the terrain. It stops short of the next lanelet, which may lie lower."""
    room_m = _at_points(edge.least_room_m, np.minimum)
    width_m = np.clip(room_m - out_m, 0, _BANK_M)
    finish = style.terrain
    if edge.side > 0 and edge.faces_lane.all():
        finish = replace(finish, semantic=style.median.semantic)
    return _strip(edge, (out_m, up_m), (out_m + width_m, up_m - _BANK_SLOPE * width_m), finish, chosen)


_Offset = tuple["float | Array", "float | Array"]  # outward and up


def _strip(edge: Edge, inner: _Offset, outer: _Offset, finish: Finish, chosen: Array) -> Array:
    left, right = (edge.beyond(*inner), edge.beyond(*outer))[:: -edge.side]
    return band(left, right, finish, chosen)


def _at_points(of_steps: Array, choose: np.ufunc) -> Array:
    """(N,) values from those of the (N - 1,) steps on either side."""
    return np.asarray(choose(np.append(of_steps[0], of_steps), np.append(of_steps, of_steps[-1])))
