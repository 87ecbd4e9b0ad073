"""Signals, stop signs and give-way signs."""

import cmath
from collections.abc import Iterator
from dataclasses import astuple

import numpy as np

from drive_sim.world import things
from drive_sim.world.cover import LANE
from drive_sim.world.look import Style
from drive_sim.world.site import Site, as_places, as_points, moved
from drive_sim.world.tile import LAMP_COLOURS, Material, Semantic
from drive_sim.world.tile_store import WORLD_LAMP
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneGraph, Lanelet

_SIGNS = {"stop": (Material.STOP_SIGN, (0.02, 0.02, 0.55)), "yield": (Material.YIELD_SIGN, (0.7, 0.7, 0.7))}
_SIGNAL_AHEAD_M = 4.0  # of the stop line, so that a car that waits there can see it
_OUT_M = np.arange(0.8, 12, 0.25)
_CLEARANCE = 0.6 * np.exp(0.25j * np.pi * np.arange(8))
_HEAD = (0.3, 0.36, 1.05)
_POLE_HEAD_M = 2.8
_MAX_LANES = 5  # under one arm


def add_controls(lanelet: Lanelet, graph: LaneGraph, site: Site, style: Style) -> None:
    """One post on the right serves the lanes that are abreast of it and have the same control."""
    if lanelet.control == "none" or lanelet.kind not in ("road", "cycle"):
        return
    if (len(list(_abreast(lanelet, graph, "right_neighbour"))) - 1) % _MAX_LANES:
        return
    onward = complex(as_places(lanelet.centre[-1] - lanelet.centre[-2]))
    onward /= abs(onward)
    facing = cmath.phase(-onward)
    corner = complex(as_places(lanelet.right[-1]))
    if lanelet.control == "signal":
        lanes = list(_abreast(lanelet, graph, "left_neighbour"))[:_MAX_LANES]
        corner += _SIGNAL_AHEAD_M * onward
        _add_signals(lanes, corner, _beside(corner, onward, site), facing, site, style)
    elif (place := _beside(corner - onward, onward, site)) is not None:
        site.claim(place, facing, 0.6, 0.6)  # keeps parked cars off it, unless it is on a pavement anyway
        site.stand(things.sign(*_SIGNS[lanelet.control]), place, facing)


def _abreast(lanelet: Lanelet, graph: LaneGraph, side: str) -> Iterator[Lanelet]:
    seen, control = set(), lanelet.control
    while lanelet.control == control and lanelet.id not in seen:
        yield lanelet
        seen.add(lanelet.id)
        if (neighbour := getattr(lanelet, side)) is not None:
            lanelet = graph.lanelet(neighbour)


def _beside(start: complex, onward: complex, site: Site) -> complex | None:
    """The nearest place to the right that is clear of all lanes. It may be on a pavement."""
    places = start - 1j * onward * _OUT_M
    clear = (site.cover.at(as_points(places[:, None] + _CLEARANCE)) != LANE).all(axis=1)
    return complex(places[clear.argmax()]) if clear.any() else None


def _add_signals(
    lanes: list[Lanelet], corner: complex, foot: complex | None, facing: float, site: Site, style: Style
) -> None:
    """A head on the pole, and others over the lanes. Where there is no room for a pole, they hang by themselves."""
    origin, z = corner if foot is None else foot, lanes[0].centre[-1, 2]
    heads = [] if foot is None else [(lanes[0], 0.0, _POLE_HEAD_M)]
    parts, top_m = [], _POLE_HEAD_M
    if style.overhead_signals or len(lanes) > 1 or foot is None or abs(foot - corner) > 2:
        top_m = things.HEADROOM_M + 0.3 + _HEAD[2]
        for lane in lanes:
            left_m = ((complex(as_places(lane.centre[-1])) - origin) * cmath.rect(1, -facing)).imag
            heads.append((lane, left_m, top_m - _HEAD[2] / 2))
        arm_m = heads[-1][1]
        parts.append(things.solid((0, arm_m / 2, top_m - 0.1), (0.14, abs(arm_m), 0.14), things.STEEL, Semantic.POLE))
    if foot is not None:
        parts.append(things.post(top_m, 0.18))
        parts[-1]["centre"][:, 2] -= 1
        parts[-1]["size"][:, 2] += 2
    parts += [things.solid((0.2, y, up_m), _HEAD, (0.02,) * 3, Semantic.SIGNAL) for _, y, up_m in heads]
    site.stand(parts, origin, facing, z)
    site.add(moved(np.concatenate([_lamps(*head) for head in heads]), origin, facing, z))


def _lamps(lane: Lanelet, left_m: float, up_m: float) -> Array:
    assert lane.signal
    timing = astuple(lane.signal)
    centres = [(0.2 + _HEAD[0] / 2 - 0.03, left_m, up_m + 0.33 * (1 - row)) for row in range(len(LAMP_COLOURS))]
    return np.array([(centre, 0.13, 0, row, timing, lane.id) for row, centre in enumerate(centres)], WORLD_LAMP)
