"""A location's lanes and drivable area, from the map expansion."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from bev_fusion.learned.layout import VOXEL_M, Size
from bev_fusion.learned.training.nuscenes.tables import blamed_on
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Turn
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

_BENDS = {"L": 1, "S": 0, "R": -1}
_STEP_M, _HALF_WIDTH_M, _TURN_RAD = 1.0, 1.75, 0.5
_FINER = 4  # a polygon is filled to its edges' far side, so it is drawn larger and shrunk


@dataclass(frozen=True, eq=False)
class RoadMap:
    """In the world's frame. Each area is an outline and its holes."""

    lanes: list[Lane]
    areas: list[list[Array]]

    def lanes_around(self, world_from_base: Pose, size: Size) -> list[Lane]:
        origin = world_from_base.translation[:2]
        near = (lane for lane in self.lanes if np.abs(lane.centre - origin).max(axis=1).min() < 1.5 * size.reach_m)
        return [replace(lane, centre=_in_base(lane.centre, world_from_base)) for lane in near]

    def drivable(self, world_from_base: Pose, size: Size) -> Array:
        side = len(size.axis(VOXEL_M))
        cells = np.zeros((side * _FINER, side * _FINER), np.uint8)
        for rings in self.areas:
            corners = [
                (_in_base(ring, world_from_base)[:, ::-1] + size.reach_m) / VOXEL_M * _FINER - 0.5 for ring in rings
            ]
            cv2.fillPoly(cells, [np.rint(each).astype(np.int32) for each in corners], (255,))
        return (cv2.resize(cells, (side, side), interpolation=cv2.INTER_AREA) > 127).astype(np.uint8)


def read_road_map(folder: Path, location: str) -> RoadMap:
    if not (path := folder / "maps" / "expansion" / f"{location}.json").is_file():
        raise InputError(path, "no such file: unpack the map expansion into maps/")
    with blamed_on(path):
        layers = json.loads(path.read_bytes())
        nodes = {node["token"]: (node["x"], node["y"]) for node in layers["node"]}
        polygons = {polygon["token"]: polygon for polygon in layers["polygon"]}
        areas = []
        for polygon in (polygons[token] for area in layers["drivable_area"] for token in area["polygon_tokens"]):
            rings = [polygon["exterior_node_tokens"], *(hole["node_tokens"] for hole in polygon["holes"])]
            areas.append([np.array([nodes[token] for token in ring], float) for ring in rings if ring])

        lines = {token: _centre(arcs) for token, arcs in layers["arcline_path_3"].items() if arcs}
        ids = {token: id for id, token in enumerate(lines) if len(lines[token]) > 1}
        connectors, lanes = {row["token"] for row in layers["lane_connector"]}, []
        for token, id in ids.items():
            onward = tuple(
                ids[each] for each in layers["connectivity"].get(token, {}).get("outgoing", ()) if each in ids
            )
            turn = _turn(lines[token]) if token in connectors else "none"
            lanes.append(Lane(id, lines[token], np.full(len(lines[token]), _HALF_WIDTH_M), onward, turn=turn))
        return RoadMap(lanes, areas)


def _centre(paths: list[dict[str, Any]]) -> Array:
    """Each path is three pieces, which bend left or right by its radius, or run straight."""
    pieces = []
    for path in paths:
        x, y, yaw = path["start_pose"]
        place = complex(x, y)
        for bend, length_m in zip(path["shape"], path["segment_length"], strict=True):
            stations = np.linspace(0, length_m, int(4 * length_m / _STEP_M) + 2)
            turns = stations * _BENDS[bend] / path["radius"]
            pieces.append(place + stations * np.sinc(turns / (2 * np.pi)) * np.exp(1j * (yaw + turns / 2)))
            place, yaw = pieces[-1][-1], yaw + turns[-1]
    line = polyline.cleaned(np.concatenate(pieces)[:, None].view(float))
    length_m = polyline.stations(line)[-1]
    return polyline.cleaned(polyline.points_at(line, np.linspace(0, length_m, int(length_m / _STEP_M) + 2)))


def _turn(line: Array) -> Turn:
    turned = np.angle(complex(*(line[-1] - line[-2])) / complex(*(line[1] - line[0])))
    return "straight" if abs(turned) < _TURN_RAD else "left" if turned > 0 else "right"


def _in_base(points: Array, world_from_base: Pose) -> Array:
    cos, sin = np.cos(world_from_base.yaw), np.sin(world_from_base.yaw)
    return np.asarray((points - world_from_base.translation[:2]) @ np.array([[cos, -sin], [sin, cos]]))
