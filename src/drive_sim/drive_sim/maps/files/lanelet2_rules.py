"""Lanelet2's regulatory elements: speed limits, signals, stop signs and right of way."""

import cmath
import math
import re
from xml.etree.ElementTree import Element

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from drive_sim.maps.files.elements import MapError
from drive_sim.maps.files.osm import Osm, tags
from drive_sim.maps.files.stop_lines import stopped_by
from drive_sim.maps.network import WALKING_MPS, Network
from drive_sim.maps.signal_plan import signal_plan
from lanestack_core.lane_graph import Control, LaneKind

_KPH = 1 / 3.6
_UNITS_MPS = {"": _KPH, "kmh": _KPH, "km/h": _KPH, "kph": _KPH, "mph": 0.44704, "mps": 1.0, "m/s": 1.0}
_SPEED = re.compile(r"(\d+(?:\.\d*)?)\s*([a-z/]*)")
_GERMAN_LIMIT_SIGN = re.compile(r"de274(?:_1)?-(\d+)")
_SIGNED_KPH = {"de274": 30, "de274_1": 30, "de310": 50}
_SIGNS: dict[str, Control] = {
    **dict.fromkeys(["de206", "usR1-1", "stop_sign"], "stop"),
    **dict.fromkeys(["de205", "usR1-2"], "yield"),
}
_STRICTNESS = ("none", "yield", "stop", "signal")

_JUNCTION_M = 60.0  # signals this near to each other are one junction's
_SAME_ROAD = math.radians(25)
_GREEN_S, _ALL_RED_S = 18.0, 4.0


def speed_limit_mps(osm: Osm, lanelet: Element, kind: LaneKind) -> float:
    """A rule's, or else the lanelet's own, or else the usual one for its kind in Germany."""
    own = tags(lanelet)
    if kind in ("pavement", "crossing"):
        return WALKING_MPS
    for rule in _rules(osm, lanelet):
        if tags(rule).get("subtype") == "speed_limit":
            return _speed_mps(rule, next(iter(_sign_types(osm, rule)), ""))
    if "speed_limit" in own:
        return _speed_mps(lanelet, own["speed_limit"])
    usual_kph = {"highway": 130, "play_street": 7, "bicycle_lane": 20}.get(own.get("subtype", ""))
    return _KPH * (usual_kph or (100 if own.get("location") == "nonurban" else 50))


def apply_controls(network: Network, osm: Osm, ids: list[int], backwards: dict[int, int]) -> None:
    """`backwards` gives the other direction of each two-way lanelet."""
    signalled = set()
    for id in ids:
        for rule in _rules(osm, osm.relations[id]):
            control = _control(osm, rule, osm.relations[id])
            lines = [osm.points(way) for way in osm.members(rule, "ref_line", "way")]
            stopped = stopped_by(network[id], lines)
            if id in backwards and stopped != (id,):  # the line is at the end of the other direction
                stopped = (backwards[id],)
            for each in stopped:
                network.change(each, control=max(network[each].control, control, key=_STRICTNESS.index))
            signalled |= set(stopped if control == "signal" else ())
    if signalled:
        _time_signals(network, sorted(signalled))


def _rules(osm: Osm, lanelet: Element) -> list[Element]:
    rules = osm.members(lanelet, "regulatory_element", "relation")
    return [rule for rule in rules if tags(rule).get("dynamic") != "yes"]


def _sign_types(osm: Osm, rule: Element) -> list[str]:
    types = [tags(sign).get("subtype") for sign in osm.members(rule, "refers", "way")] + [tags(rule).get("sign_type")]
    return [name for name in types if name]


def _speed_mps(owner: Element, text: str) -> float:
    if text in _SIGNED_KPH:
        return _SIGNED_KPH[text] * _KPH
    if sign := _GERMAN_LIMIT_SIGN.fullmatch(text):
        text = sign[1]
    match = _SPEED.fullmatch(text.lower())
    if not (match and match[2] in _UNITS_MPS and float(match[1])):
        raise MapError(owner, f"a speed limit is such as '50', '30 mph' or 'de274-60', found {text!r:.40}")
    return float(match[1]) * _UNITS_MPS[match[2]]


def _control(osm: Osm, rule: Element, lanelet: Element) -> Control:
    subtype = tags(rule).get("subtype")
    signed = [_SIGNS[name] for name in _sign_types(osm, rule) if name in _SIGNS]
    if subtype == "traffic_light":
        return "signal"
    if subtype == "all_way_stop":
        return "stop"
    if subtype == "right_of_way" and lanelet in osm.members(rule, "yield", "relation"):
        return "stop" if "stop" in signed else "yield"
    return signed[0] if subtype == "traffic_sign" and signed else "none"


def _time_signals(network: Network, ids: list[int]) -> None:
    """The format has no timings. At each junction, the roads take turns, and facing approaches go together."""
    ends = KDTree(np.array([network[id].centre[-1] for id in ids]))
    _, junctions = connected_components(ends.sparse_distance_matrix(ends, _JUNCTION_M, output_type="coo_matrix"))
    for junction in np.unique(junctions):
        axes: list[float] = []
        phases = {}
        for id in (id for id, own in zip(ids, junctions, strict=True) if own == junction):
            heading = cmath.phase(complex(*np.diff(network[id].centre[-2:, :2], axis=0)[0]))
            alike = [abs(math.sin(heading - axis)) < math.sin(_SAME_ROAD) for axis in axes]
            phases[id] = alike.index(True) if any(alike) else len(axes)
            axes += [] if any(alike) else [heading]
        speed_mps = max(network[id].speed_limit_mps for id in phases)
        signals = signal_plan([_GREEN_S] * max(len(axes), 2), _ALL_RED_S, speed_mps)
        for id, phase in phases.items():
            network.change(id, signal=signals[phase])
