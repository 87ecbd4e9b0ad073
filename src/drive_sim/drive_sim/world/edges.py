"""A lanelet's two borders, and how much room there is beyond each."""

from dataclasses import dataclass

import numpy as np

from drive_sim.world.cover import LANE, PAVEMENT, Cover
from drive_sim.world.mesh import subdivided
from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet, Marking

# The first is beyond the ragged edge that the lanelet itself has in the cover's picture.
_PROBES_M = 0.375 + np.concatenate([np.arange(0, 4, 0.25), np.arange(4, 9, 0.5)])
_MAX_END_TURN = 0.05
_PROBES_A_STEP = 5


@dataclass(frozen=True)
class Edge:
    """(N, 3) `points` with level unit vectors `outward`. `side` is 1 on the left, and -1 on the right.

    Each of the N - 1 steps has the least and the most room that was found along it, up to the next lanelet: 0 if they
    touch, and infinite if there is none near. `faces_lane` tells whether that one is a lane, rather than a pavement.
    """

    lanelet: Lanelet
    side: int
    marking: Marking
    points: Array
    outward: Array
    least_room_m: Array
    most_room_m: Array
    faces_lane: Array

    def beyond(self, out_m: float | Array, up_m: float | Array = 0.0) -> Array:
        """(N, 3) points."""
        points: Array = self.points + self.outward * np.reshape(out_m, (-1, 1))
        points[:, 2] += up_m
        return points


def edges(lanelet: Lanelet, cover: Cover) -> list[Edge]:
    left, right = subdivided(lanelet.left, lanelet.right)
    borders = ((1, lanelet.left_marking, distinct(left)), (-1, lanelet.right_marking, distinct(right)))
    return [_edge(lanelet, side, marking, points, cover) for side, marking, points in borders if len(points) > 1]


def distinct(points: Array) -> Array:
    """Without repeats, which the border of a lane that narrows to a point has."""
    return np.asarray(points[np.diff(polyline.stations(points[:, :2]), prepend=-1) > 1e-3])


def left_normals(points: Array) -> Array:
    """(N, 3) level unit vectors, however unevenly the (N, 3) points are spaced."""
    chords = np.diff(points[:, 0] + 1j * points[:, 1])
    headings, lengths = np.unwrap(np.angle(chords)), np.abs(chords)
    before = np.diff(headings) * lengths[:-1] / (lengths[:-1] + lengths[1:])
    after = np.diff(headings) - before
    # The ends go on turning, so that the shoulders of one lanelet meet those of the next in a bend.
    first, last = np.clip([before[:1].sum(), after[-1:].sum()], -_MAX_END_TURN, _MAX_END_TURN)
    normals = 1j * np.exp(1j * np.r_[headings[0] - first, (headings[:-1] + headings[1:]) / 2, headings[-1] + last])
    return np.column_stack([normals.real, normals.imag, np.zeros(len(points))])


def _edge(lanelet: Lanelet, side: int, marking: Marking, points: Array, cover: Cover) -> Edge:
    outward = side * left_normals(points)
    if (lanelet.left_neighbour if side > 0 else lanelet.right_neighbour) is not None:
        no_room = np.zeros(len(points) - 1)
        return Edge(lanelet, side, marking, points, outward, no_room, no_room, no_room == 0)
    rays = points[:, None, :2] + outward[:, None, :2] * _PROBES_M[:, None]
    shares = np.linspace(0.05, 0.95, _PROBES_A_STEP)[:, None, None]
    found = cover.at(rays[:-1, None] * (1 - shares) + rays[1:, None] * shares)  # step, share, probe
    blocked = found >= PAVEMENT
    first = blocked.argmax(axis=2)
    room_m = np.where(blocked.any(axis=2), _PROBES_M[first] - _PROBES_M[0], np.inf)
    faces_lane = (np.take_along_axis(found, first[..., None], axis=2) == LANE).any(axis=(1, 2))
    return Edge(lanelet, side, marking, points, outward, room_m.min(axis=1), room_m.max(axis=1), faces_lane)
