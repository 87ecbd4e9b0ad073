"""Lanelet2 maps. Lanelets follow on where they share nodes, and are abreast where they share a way."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import count
from xml.etree.ElementTree import Element

from drive_sim.maps.files.borders import directions, facing
from drive_sim.maps.files.elements import MapError
from drive_sim.maps.files.lanelet2_rules import apply_controls, speed_limit_mps
from drive_sim.maps.files.osm import Osm, tags
from drive_sim.maps.files.turns import infer_turns
from drive_sim.maps.network import Network
from lanestack_core.lane_graph import LaneKind, Lanelet, Marking

_YES = ("yes", "true", "1")
_NO = ("no", "false", "0")
# Lanes that are closed to cars and open to other vehicles count as cycle lanes.
_KINDS: dict[str, LaneKind | None] = {
    **dict.fromkeys(["bicycle_lane", "bus_lane"], "cycle"),
    **dict.fromkeys(["walkway", "shared_walkway", "stairs", "pedestrian_lane"], "pavement"),
    **dict.fromkeys(["rail", "emergency_lane", "road_shoulder"], None),
    "crosswalk": "crossing",
}
_LINES: dict[str, Marking] = {
    "dashed": "dashed",
    **dict.fromkeys(["solid_solid", "dashed_solid", "solid_dashed"], "double"),
}
_OTHER_BOUNDS: dict[str, Marking] = {"curbstone": "kerb", "bike_marking": "dashed"}


@dataclass(frozen=True)
class _Bound:
    """A way, taken forwards (1) or backwards (-1)."""

    way: Element
    direction: int

    def reversed(self) -> "_Bound":
        return _Bound(self.way, -self.direction)


@dataclass(frozen=True)
class _Lane:
    relation: Element
    kind: LaneKind
    left: _Bound
    right: _Bound


def read_lanelet2(root: Element) -> list[Lanelet]:
    """A two-way lanelet becomes two, on the same ground. The one that runs backwards takes a spare id."""
    osm = Osm(root)
    lanes: dict[int, _Lane] = {}
    backwards: dict[int, int] = {}
    spare_ids = (id for id in count(1) if id not in osm.relations)
    for id, relation in sorted(osm.relations.items()):
        own = tags(relation)
        if own.get("type") == "lanelet" and (kind := _kind(own)):
            lanes[id] = lane = _Lane(relation, kind, *_bounds(osm, relation))
            if kind in ("road", "cycle") and _is_two_way(own, kind):
                backwards[id] = next(spare_ids)
                lanes[backwards[id]] = _Lane(relation, kind, lane.right.reversed(), lane.left.reversed())
    network = Network(_lanelet(osm, id, lane) for id, lane in lanes.items())
    _link(network, osm, lanes)
    for id, turn in infer_turns({id: network[id] for id in lanes}).items():
        network.change(id, turn=turn)
    for id, lane in lanes.items():
        if (turn_tag := tags(lane.relation).get("turn_direction")) in ("left", "straight", "right"):
            network.change(id, turn=turn_tag)
    apply_controls(network, osm, [id for id in lanes if id in osm.relations], backwards)
    return list(network.finished())


def _kind(own: dict[str, str]) -> LaneKind | None:
    kind = _KINDS.get(own.get("subtype", ""), "road")
    participants = {key.removeprefix("participant:"): value for key, value in own.items() if "participant:" in key}
    if not participants:
        return kind
    allowed = [name for name, value in participants.items() if value in _YES]
    if any(name == "vehicle" or name.startswith("vehicle:car") for name in allowed):
        return "road"
    if "pedestrian" in allowed:
        return "crossing" if kind == "crossing" else "pavement"
    return "cycle" if allowed else None


def _is_two_way(own: dict[str, str], kind: LaneKind) -> bool:
    return own.get("one_way", own.get("one_way:vehicle" if kind == "road" else "one_way:bicycle")) in _NO


def _bounds(osm: Osm, relation: Element) -> tuple[_Bound, _Bound]:
    ways = []
    for role in ("left", "right"):
        if len(found := osm.members(relation, role, "way")) != 1:
            raise MapError(relation, f"a lanelet has one way with the role {role}, and this has {len(found)}")
        ways += found
    if ways[0] is ways[1]:
        raise MapError(relation, "its left and right bounds are the same way")
    left, right = directions(*map(osm.points, ways))
    return _Bound(ways[0], left), _Bound(ways[1], right)


def _lanelet(osm: Osm, id: int, lane: _Lane) -> Lanelet:
    left, right = (osm.points(bound.way)[:: bound.direction] for bound in (lane.left, lane.right))
    return Lanelet(
        id,
        *facing(lane.relation, left, right),
        left_marking=_marking(lane.left.way),
        right_marking=_marking(lane.right.way),
        speed_limit_mps=speed_limit_mps(osm, lane.relation, lane.kind),
        kind=lane.kind,
    )


def _marking(way: Element) -> Marking:
    own = tags(way)
    if own.get("type") in ("line_thin", "line_thick"):
        return _LINES.get(own.get("subtype", ""), "solid")
    return _OTHER_BOUNDS.get(own.get("type", ""), "none")


def _link(network: Network, osm: Osm, lanes: dict[int, _Lane]) -> None:
    """Only lanelets for the same traffic are linked."""

    def gate(lane: _Lane, end: int) -> tuple[object, ...]:
        nodes = (osm.node_ids(bound.way)[:: bound.direction][end] for bound in (lane.left, lane.right))
        return ("pavement" if lane.kind == "crossing" else lane.kind, *nodes)

    starting = defaultdict(list)
    for id, lane in lanes.items():
        starting[gate(lane, 0)].append(id)
    by_left = {(lane.kind, lane.left): id for id, lane in lanes.items()}
    by_right = {(lane.kind, lane.right): id for id, lane in lanes.items()}
    for id, lane in lanes.items():
        for following in starting[gate(lane, -1)]:
            if lanes[following].relation is not lane.relation:
                network.link(id, following)
        left, right = by_right.get((lane.kind, lane.left)), by_left.get((lane.kind, lane.right))
        network.change(id, left_neighbour=left, right_neighbour=right)
