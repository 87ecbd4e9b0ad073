"""The nodes, ways and relations of an OSM file, in metres."""

from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial import KDTree

from drive_sim.maps.files.elements import MapError, by_id, number, referred
from lanestack_core.arrays import Array

_EQUATOR_M, _ECCENTRICITY_SQUARED = 6378137.0, 6.69437999014e-3  # WGS 84


def tags(element: Element) -> dict[str, str]:
    return {tag.get("k", "").strip(): tag.get("v", "").strip() for tag in element.findall("tag")}


class Osm:
    """Positions are the nodes' local_x and local_y, if all have them, or else east and north of the median node."""

    def __init__(self, root: Element) -> None:
        self._nodes, self._ways, self.relations = (
            by_id(element for element in root.findall(kind) if element.get("action") != "delete")
            for kind in ("node", "way", "relation")
        )
        self._positions = dict(zip(self._nodes, _positions(list(self._nodes.values())), strict=True))

    def members(self, relation: Element, role: str, kind: str) -> list[Element]:
        """The ways or the relations that have a role."""
        known = self._ways if kind == "way" else self.relations
        members = [member for member in relation.findall("member") if member.get("role") == role]
        return [known[referred(relation, member, kind, known)] for member in members if member.get("type") == kind]

    def node_ids(self, way: Element) -> list[int]:
        ids = [referred(way, node, "node", self._nodes) for node in way.findall("nd")]
        if not ids:
            raise MapError(way, "has no nodes")
        return ids

    def points(self, way: Element) -> Array:
        """(N, 3)."""
        return np.array([self._positions[id] for id in self.node_ids(way)])


def _positions(nodes: list[Element]) -> Array:
    tagged = [(node, tags(node)) for node in nodes]
    heights = np.array([number(node, "ele", own["ele"], -1e4, 1e4) if "ele" in own else np.nan for node, own in tagged])
    local = ["local_x" in own for _, own in tagged]
    if all(local) or (any(local) and not all(node.get("lat") for node in nodes)):
        level = np.array([[number(node, key, own.get(key)) for key in ("local_x", "local_y")] for node, own in tagged])
    else:
        limits = (("lat", 90), ("lon", 360))
        degrees = [[number(node, key, node.get(key), -most, most) for key, most in limits] for node in nodes]
        level = _east_and_north(np.radians(degrees))
    level = level.reshape(-1, 2)
    return np.column_stack([level, _filled(heights, level)])


def _filled(heights: Array, level: Array) -> Array:
    """A node with no height takes its nearest neighbour's. A map is flat if most have none, as the rest are strays."""
    known = np.isfinite(heights)
    if 2 * known.sum() <= len(known):
        return np.zeros(len(known))
    heights[~known] = heights[known][KDTree(level[known]).query(level[~known])[1]]
    return heights


def _east_and_north(radians: Array) -> Array:
    """(N, 2) latitudes and longitudes, on the plane that touches the ellipsoid at their median."""
    latitude_0, longitude_0 = np.quantile(radians, 0.5, axis=0, method="lower")
    latitude, longitude = np.vstack([radians, [latitude_0, longitude_0]]).T
    normal_m = _EQUATOR_M / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    round_axis = normal_m * np.cos(latitude) * np.exp(1j * (longitude - longitude_0))
    along_axis = normal_m * (1 - _ECCENTRICITY_SQUARED) * np.sin(latitude)
    north = along_axis * np.cos(latitude_0) - round_axis.real * np.sin(latitude_0)
    return np.column_stack([round_axis.imag, north - north[-1]])[:-1]
