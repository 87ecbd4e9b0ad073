"""The lanelets of CommonRoad scenarios, in the formats 2018b and 2020a."""

import math
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.borders import directions, facing
from drive_sim.maps.files.commonroad_rules import Rules
from drive_sim.maps.files.elements import MapError, by_id, number, referred
from drive_sim.maps.files.stop_lines import stopped_by
from drive_sim.maps.files.turns import infer_turns
from drive_sim.maps.network import WALKING_MPS, Network
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import LaneKind, Lanelet, Marking, Turn

_VERSIONS = ("2018b", "2020a")
_KINDS: dict[str, LaneKind] = {"sidewalk": "pavement", "crosswalk": "crossing", "bicycleLane": "cycle"}
_USUAL_MPS = {
    **dict.fromkeys(["sidewalk", "crosswalk"], WALKING_MPS),
    **dict.fromkeys(["highway", "interstate"], 130 / 3.6),
    "country": 100 / 3.6,
}
_TOWN_MPS = 50 / 3.6
_MARKINGS: dict[str, Marking | None] = {
    **dict.fromkeys(["dashed", "broad_dashed", "dashed_dashed"], "dashed"),
    **dict.fromkeys(["solid", "broad_solid"], "solid"),
    **dict.fromkeys(["solid_solid", "solid_dashed", "dashed_solid"], "double"),
    **dict.fromkeys(["curb", "lowered_curb"], "kerb"),
    "no_marking": "none",
    "unknown": None,
}
_TURNS: dict[str, Turn] = {"successorsLeft": "left", "successorsStraight": "straight", "successorsRight": "right"}


def read_commonroad(root: Element, as_stated: bool = False) -> list[Lanelet]:
    """Lanelets `as_stated` may be twisted, and have no speed limit where the file gives none."""
    if (version := root.get("commonRoadVersion")) not in _VERSIONS:
        raise MapError(root, f"commonRoadVersion must be {' or '.join(_VERSIONS)}, found {version!r:.40}")
    elements, rules = by_id(root.findall("lanelet")), Rules(root)
    network = Network(_lanelet(id, element, elements, rules, as_stated) for id, element in elements.items())
    for link in sorted(_links(elements)):
        network.link(*link)
    turns = infer_turns({id: network[id] for id in elements}) | _stated_turns(root, elements)
    for id, element in elements.items():
        network.change(id, turn=turns.get(id, "none"))
        network.change(id, **{f"{side}_marking": _marking(element, side, id in turns) for side in ("left", "right")})
        control, signal = rules.control(element)
        if control != "none":
            for stopped in stopped_by(network[id], [_points(element, line) for line in element.findall("stopLine")]):
                network.change(stopped, control=control, signal=signal)
    return list(network.finished())


def _lanelet(id: int, element: Element, elements: dict[int, Element], rules: Rules, as_stated: bool) -> Lanelet:
    left, right = bounds(element)
    borders = facing(element, left, right, paired=len(left) == len(right))
    if not as_stated and directions(left, right) != (1, 1):
        raise MapError(element, "both bounds must run in the direction of travel, with leftBound on the left")
    types = [(child.text or "").strip() for child in element.findall("laneletType")]
    usual_mps = math.inf if as_stated else next((_USUAL_MPS[name] for name in types if name in _USUAL_MPS), _TOWN_MPS)
    neighbours: dict[str, Any] = {
        f"{side.lower()}_neighbour": referred(element, adjacent, "lanelet", elements)
        for side in ("Left", "Right")
        for adjacent in element.findall(f"adjacent{side}[@drivingDir='same']")
    }
    kind: LaneKind = next((_KINDS[name] for name in types if name in _KINDS), "road")
    return Lanelet(id, *borders, speed_limit_mps=rules.speed_limit_mps(element) or usual_mps, kind=kind, **neighbours)


def bounds(lanelet: Element) -> tuple[Array, Array]:
    """The (N, 3) left one and the (M, 3) right one."""
    return _bound(lanelet, "leftBound"), _bound(lanelet, "rightBound")


def _bound(lanelet: Element, name: str) -> Array:
    if (bound := lanelet.find(name)) is None or len(points := _points(lanelet, bound)) < 2:
        raise MapError(lanelet, f"needs a <{name}> of two points or more")
    return points


def _points(lanelet: Element, line: Element) -> Array:
    axes = (("x", None), ("y", None), ("z", "0"))
    points = [
        [number(lanelet, f"{axis} in <{line.tag}>", point.findtext(axis, default)) for axis, default in axes]
        for point in line.findall("point")
    ]
    return np.array(points).reshape(-1, 3)


def _links(elements: dict[int, Element]) -> set[tuple[int, int]]:
    """Some files state a link at only one of its ends."""
    links = set()
    for id, element in elements.items():
        links |= {(id, referred(element, link, "lanelet", elements)) for link in element.findall("successor")}
        links |= {(referred(element, link, "lanelet", elements), id) for link in element.findall("predecessor")}
    return links


def _stated_turns(root: Element, elements: dict[int, Element]) -> dict[int, Turn]:
    return {
        referred(intersection, successor, "lanelet", elements): turn
        for intersection in root.findall("intersection")
        for name, turn in _TURNS.items()
        for successor in intersection.findall(f"incoming/{name}")
    }


def _marking(lanelet: Element, side: str, in_junction: bool) -> Marking:
    """Where the file does not know, it is what such a border usually has."""
    name = lanelet.findtext(f"{side}Bound/lineMarking", "unknown").strip()
    if name not in _MARKINGS:
        raise MapError(lanelet, f"lineMarking must be one of {', '.join(_MARKINGS)}, found {name!r:.40}")
    abreast = lanelet.find(f"adjacent{side.title()}[@drivingDir='same']") is not None
    return _MARKINGS[name] or ("none" if in_junction else "dashed" if abreast else "solid")
