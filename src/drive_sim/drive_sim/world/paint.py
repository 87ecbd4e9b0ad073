"""Lane lines, stop lines, crossings and turn arrows."""

from collections.abc import Iterator

import numpy as np

from drive_sim.world.edges import Edge
from drive_sim.world.look import Style
from drive_sim.world.tile import Semantic
from drive_sim.world.tile_store import WORLD_STRIP
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph, Lanelet

_PAINTED = ("dashed", "solid", "double")
_SAME_LINE_M = 0.3
_LONG_DASHES_MPS = 15.0
_STOP_LINE_M = 0.45
_ZEBRA_M = 0.5
_ARROWS_BEFORE_M = (8.0, 24.0)
# Strips as (ahead, left) at both ends, and then both widths.
_SHAFT = (0, 0, 2.6, 0, 0.16, 0.16)
_ARROW_HEADS = {
    "straight": ((2.6, 0, 3.4, 0, 0.16, 0.16), (3.4, 0, 5.0, 0, 0.6, 0)),
    "left": ((2.3, 0, 2.8, 0.55, 0.2, 0.2), (2.75, 0.5, 3.25, 1.1, 0.7, 0)),
    "right": ((2.3, 0, 2.8, -0.55, 0.2, 0.2), (2.75, -0.5, 3.25, -1.1, 0.7, 0)),
}


def paint(lanelet: Lanelet, edges: list[Edge], graph: LaneGraph, style: Style) -> Iterator[Array]:
    """Batches of strips."""
    if lanelet.kind == "crossing":
        yield _zebra(lanelet, style)
    elif lanelet.kind != "pavement":
        for edge in edges:
            if edge.marking in _PAINTED and not _painted_by_another(edge, graph):
                yield from _line(edge, style)
        if lanelet.control != "none":
            yield _stop_line(lanelet, style)
        if lanelet.kind == "road" and lanelet.turn == "none":
            yield from _arrows(lanelet, graph, style)


def _strips(starts: Array, ends: Array, widths: float | Array, semantic: Semantic, style: Style) -> Array:
    made = np.zeros(len(starts), WORLD_STRIP)
    made["ends"], made["widths"] = np.stack([starts, ends], axis=1), widths
    made["period"], made["dash"], made["wear"] = 1, 1, style.wear
    made["colour"], made["semantic"] = style.white, semantic
    return made


def _painted_by_another(edge: Edge, graph: LaneGraph) -> bool:
    """Of the lanelets that share a line, the first paints it."""
    ends = edge.points[[0, -1]]
    middle = edge.points[len(edge.points) // 2, :2]
    for other in graph.lanelets_near(ends[0, 0], ends[0, 1], _SAME_LINE_M):
        if other.id >= edge.lanelet.id or other.kind not in ("road", "cycle"):
            continue
        for border, marking in ((other.left, other.left_marking), (other.right, other.right_marking)):
            apart_m = min(np.abs(border[order] - ends).max() for order in ([0, -1], [-1, 0]))
            if marking in _PAINTED and apart_m < _SAME_LINE_M and _passes(border, middle):
                return True
    return False


def _passes(border: Array, point: Array) -> bool:
    line = polyline.cleaned(border[:, :2])
    return len(line) > 1 and bool(abs(polyline.locate(line, point)[1]) < _SAME_LINE_M)


def _line(edge: Edge, style: Style) -> Iterator[Array]:
    lanelet = edge.lanelet
    outermost = (lanelet.left_neighbour if edge.side > 0 else lanelet.right_neighbour) is None
    width_m = style.edge_line_m if outermost and edge.marking == "solid" else style.line_m
    stations = polyline.stations(edge.points[:, :2])
    for out_m in (-0.9 * width_m, 0.9 * width_m) if edge.marking == "double" else (0.0,):
        points = edge.beyond(out_m)
        strips = _strips(points[:-1], points[1:], width_m, Semantic.LANE_LINE, style)
        if outermost and edge.side > 0:
            strips["colour"] = style.centre_colour
        if edge.marking == "dashed":
            period_m, dash_m = style.fast_dashes if lanelet.speed_limit_mps > _LONG_DASHES_MPS else style.slow_dashes
            if lanelet.turn != "none":
                period_m, dash_m = 2.0, 1.0
            # A whole number of periods, from the middle of a gap, so that the next lanelet's dashes follow on.
            stretch = stations[-1] / max(round(stations[-1] / period_m), 1) / period_m
            strips["period"], strips["dash"] = period_m * stretch, dash_m * stretch
            strips["phase"] = (stations[:-1] + (period_m + dash_m) / 2 * stretch) % (period_m * stretch)
        yield strips


def _stop_line(lanelet: Lanelet, style: Style) -> Array:
    onward = lanelet.centre[-1] - lanelet.centre[-2]
    back = onward / np.linalg.norm(onward) * _STOP_LINE_M / 2
    strip = _strips(lanelet.left[-1:] - back, lanelet.right[-1:] - back, _STOP_LINE_M, Semantic.STOP_LINE, style)
    if lanelet.control == "yield":
        strip["period"], strip["dash"] = 0.8, 0.5
    return strip


def _zebra(crossing: Lanelet, style: Style) -> Array:
    stations = np.arange(_ZEBRA_M * 1.25, crossing.length_m - _ZEBRA_M / 2, 2 * _ZEBRA_M)
    left, right = (_at(crossing, border, stations) for border in (crossing.left, crossing.right))
    return _strips(left, right, _ZEBRA_M, Semantic.CROSSING, style)


def _arrows(lanelet: Lanelet, graph: LaneGraph, style: Style) -> Iterator[Array]:
    """Before a junction, where there is a choice of ways or of lanes. A roundabout's entries have none."""
    turns = sorted({graph.lanelet(id).turn for id in lanelet.successors} - {"none"})
    abreast = lanelet.left_neighbour is not None or lanelet.right_neighbour is not None
    if not turns or (len(turns) == 1 and (not abreast or lanelet.control == "yield")):
        return
    shape = np.array([_SHAFT, *(strip for turn in turns for strip in _ARROW_HEADS[turn])])
    for before_m in _ARROWS_BEFORE_M:
        if (tail_m := lanelet.length_m - before_m - 5) >= 0:
            ends = []
            for ahead_m, left_m in (shape[:, :2].T, shape[:, 2:4].T):
                left, right = (_at(lanelet, border, tail_m + ahead_m) for border in (lanelet.left, lanelet.right))
                width_m = np.linalg.norm(left - right, axis=1).clip(2.5)
                ends.append((left + right) / 2 + (left - right) * (left_m / width_m)[:, None])
            yield _strips(ends[0], ends[1], shape[:, 4:], Semantic.ARROW, style)


def _at(lanelet: Lanelet, border: Array, stations: Array) -> Array:
    return np.column_stack([np.interp(stations, lanelet.stations, axis) for axis in border.T])
