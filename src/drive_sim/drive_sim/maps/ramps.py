"""Slip roads, which join or leave on the right of a straight road, and lanes that end."""

from dataclasses import replace

import numpy as np

from drive_sim.maps.network import End, Network
from drive_sim.maps.spine import Spine, straight
from lanestack_core.arrays import Array

# Seconds at the speed limit, from the slip road's far end to where it is one with the main road.
_APART_S, _ALONGSIDE_S, _TAPER_S = 5.0, 5.0, 4.0
_SPREAD_S = 0.5  # how far to the side that far end lies
_SLIP_SPEED_SHARE = 0.7


def length_m(speed_mps: float) -> float:
    return (_APART_S + _ALONGSIDE_S + _TAPER_S) * speed_mps


def merge(network: Network, end: End) -> End:
    end, apart = _apart(network, end, 1)
    end, alongside = _alongside(network, end)
    end, taper = _taper(network, end, 1)
    network.link(apart, alongside, taper)
    end = network.extend(end, straight(end.pose, 20))
    network.link(taper, end.arriving[-1])
    return end


def fork(network: Network, end: End) -> End:
    outer_lane = end.arriving[-1]
    end, taper = _taper(network, end, -1)
    end, alongside = _alongside(network, end)
    end, apart = _apart(network, end, -1)
    network.link(outer_lane, taper, alongside, apart)
    return end


def end_lane(end: End) -> End:
    """The road goes on without its right lane, unless that is its last."""
    section = end.section
    if section.lanes == 1:
        return end
    pose = end.pose.turned(np.pi / 2).ahead(section.lane_width_m / 2).turned(-np.pi / 2)
    return replace(end, pose=pose, section=replace(section, lanes=section.lanes - 1), arriving=end.arriving[:-1])


def _apart(network: Network, end: End, way: int) -> tuple[End, int]:
    speed_mps = end.section.speed_limit_mps
    spine = straight(end.pose, _APART_S * speed_mps)
    gap_m = _SPREAD_S * speed_mps * np.linspace(1, 0, len(spine.places))[::way] ** 3
    slip = _slip_lane(network, end, spine, gap_m)
    network.change(slip, left_marking="solid", speed_limit_mps=_SLIP_SPEED_SHARE * speed_mps)
    return network.extend(end, spine), slip


def _alongside(network: Network, end: End) -> tuple[End, int]:
    spine = straight(end.pose, _ALONGSIDE_S * end.section.speed_limit_mps)
    slip, end = _slip_lane(network, end, spine, 0.0), network.extend(end, spine)
    network.set_abreast([end.arriving[-1], slip])
    return end, slip


def _taper(network: Network, end: End, way: int) -> tuple[End, int]:
    spine = straight(end.pose, _TAPER_S * end.section.speed_limit_mps)
    share = np.linspace(0, 1, len(spine.places))[::way]
    slip = _slip_lane(network, end, spine, -end.section.lane_width_m * share**2 * (3 - 2 * share))
    end = network.extend(end, spine)
    network.change(end.arriving[-1], right_marking="dashed")
    return end, slip


def _slip_lane(network: Network, end: End, spine: Spine, gap_m: float | Array) -> int:
    section = end.section
    left, right = (spine.offset(-section.half_width_m - gap_m - across_m) for across_m in (0, section.lane_width_m))
    return network.add(left, right, right_marking="solid", speed_limit_mps=section.speed_limit_mps)
