"""A map as Lanelet2's OSM. Lanelets that follow one another share nodes, and those abreast share a way."""

import math
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from data_engine.mapping.vector_map import FORMAT_VERSION, VectorMap
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.lane_graph import Marking

_M_A_DEGREE_EAST, _M_A_DEGREE_NORTH = math.radians(6378137.0), math.radians(6335439.327)  # WGS 84, at the equator
_BOUNDS: dict[Marking, dict[str, str]] = {
    "none": {"type": "virtual"},
    "dashed": {"type": "line_thin", "subtype": "dashed"},
    "solid": {"type": "line_thin", "subtype": "solid"},
    "double": {"type": "line_thin", "subtype": "solid_solid"},
    "kerb": {"type": "curbstone", "subtype": "high"},
}


def write_lanelet2(vector_map: VectorMap, path: Path) -> None:
    """Nodes have `local_x` and `local_y`. No drive says where on Earth it was, so `lat` and `lon` are about 0, 0."""
    ids = count(max((lanelet.id for lanelet in vector_map.lanelets), default=0) + 1)
    nodes: dict[bytes, Element] = {}
    ways: dict[bytes, Element] = {}

    def node(point: Array) -> Element:
        if point.tobytes() not in nodes:
            x, y, z = point
            made = _element("node", next(ids), {"local_x": f"{x:.4f}", "local_y": f"{y:.4f}", "ele": f"{z:.4f}"})
            made.attrib |= {"lat": f"{y / _M_A_DEGREE_NORTH:.11f}", "lon": f"{x / _M_A_DEGREE_EAST:.11f}"}
            nodes[point.tobytes()] = made
        return nodes[point.tobytes()]

    def way(points: Array, marking: Marking) -> Element:
        if (key := min(points.tobytes(), points[::-1].tobytes())) not in ways:
            ways[key] = _element("way", next(ids), _BOUNDS[marking])
            ways[key][:0] = [Element("nd", ref=node(point).attrib["id"]) for point in points]
        return ways[key]

    relations = []
    for lanelet in vector_map.lanelets:
        tags = {"type": "lanelet", "subtype": "road", "location": "urban", "one_way": "yes"}
        tags["speed_limit"] = f"{lanelet.speed_limit_mps * 3.6:.0f}"
        relations.append(
            _element(
                "relation", lanelet.id, tags | ({} if lanelet.turn == "none" else {"turn_direction": lanelet.turn})
            )
        )
        bounds = {"left": way(lanelet.left, lanelet.left_marking), "right": way(lanelet.right, lanelet.right_marking)}
        relations[-1][:0] = [
            Element("member", type="way", role=role, ref=own.attrib["id"]) for role, own in bounds.items()
        ]
    root = Element("osm", version="0.6", generator=f"lanestack map {FORMAT_VERSION}, model-labelled")
    root.extend([*nodes.values(), *ways.values(), *relations])
    indent(root)
    write_atomically(path, tostring(root, "utf-8", xml_declaration=True))


def _element(kind: str, id: int, tags: Mapping[str, str]) -> Element:
    element = Element(kind, id=str(id), visible="true", version="1")
    for key, value in tags.items():
        SubElement(element, "tag", k=key, v=value)
    return element
