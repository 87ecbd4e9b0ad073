"""The flaws of maps that were cut from a larger one or converted, which need not stop a drive through them."""

import math
from itertools import product
from xml.etree.ElementTree import Element, SubElement

from drive_sim.maps.files.commonroad_rules import Rules
from drive_sim.maps.files.elements import MapError, by_id, identifier, number

_NO_LENGTH_M = 0.011
_REFERENCES = {
    **dict.fromkeys(["successor", "predecessor", "adjacentLeft", "adjacentRight"], "lanelet"),
    **dict.fromkeys(["successorsLeft", "successorsStraight", "successorsRight"], "lanelet"),
    "trafficSignRef": "trafficSign",
    "trafficLightRef": "trafficLight",
}


def mend(root: Element) -> list[str]:
    """Take the flaws out of a scenario's tree, and say what they were."""
    return _bridge_lanelets_without_length(root) + _drop_loose_references(root) + _drop_unreadable_rules(root)


def _bridge_lanelets_without_length(root: Element) -> list[str]:
    lanelets, flaws = by_id(root.findall("lanelet")), []
    for id, lanelet in list(lanelets.items()):
        if _has_no_length(lanelet):
            earlier, later = _linked(id, lanelets, "predecessor", "successor"), _linked(id, lanelets)
            for before, after in product(earlier, later):
                SubElement(lanelets[before], "successor", ref=str(after))
            root.remove(lanelets.pop(id))
            flaws.append(f"lanelet {id}: has no length")
    return flaws


def _has_no_length(lanelet: Element) -> bool:
    left, right = lanelet.findall("leftBound/point"), lanelet.findall("rightBound/point")
    if len(left) != len(right) or len(left) < 2:
        return False
    middles = (
        [sum(number(lanelet, axis, point.findtext(axis)) for point in pair) / 2 for axis in "xy"]
        for pair in zip(left, right, strict=True)
    )
    first = next(middles)
    return all(math.dist(first, middle) < _NO_LENGTH_M for middle in middles)


def _linked(id: int, lanelets: dict[int, Element], onward: str = "successor", back: str = "predecessor") -> list[int]:
    stated = _refs(lanelets[id], onward)
    return [other for other, element in lanelets.items() if other in stated or id in _refs(element, back)]


def _refs(lanelet: Element, name: str) -> set[int]:
    return {identifier(lanelet, f"the ref of <{name}>", link.get("ref")) for link in lanelet.findall(name)}


def _drop_loose_references(root: Element) -> list[str]:
    known = {kind: by_id(root.findall(kind)) for kind in set(_REFERENCES.values())}
    flaws = []
    for owner in root.findall("lanelet") + root.findall("intersection"):
        for parent in [owner, *owner.findall("stopLine"), *owner.findall("incoming")]:
            for child in [child for child in parent if child.tag in _REFERENCES]:
                kind, id = _REFERENCES[child.tag], identifier(owner, f"the ref of <{child.tag}>", child.get("ref"))
                if id not in known[kind]:
                    parent.remove(child)
                    flaws.append(str(MapError(owner, f"refers to {kind} {id}, which is not in the file")))
    return flaws


def _drop_unreadable_rules(root: Element) -> list[str]:
    rules, flaws = Rules(root), []
    for lanelet in root.findall("lanelet"):
        try:
            rules.speed_limit_mps(lanelet)
            rules.control(lanelet)
        except MapError as error:
            flaws.append(str(error))
            for parent in [lanelet, *lanelet.findall("stopLine")]:
                parent[:] = [
                    each for each in parent if each.tag not in ("speedLimit", "trafficSignRef", "trafficLightRef")
                ]
    return flaws
