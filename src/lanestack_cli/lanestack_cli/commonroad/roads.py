"""A scenario's lanelets, sampled evenly, and the ground that counts as road."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.commonroad import read_commonroad
from drive_sim.maps.files.elements import MapError, by_id, referred
from lanestack_cli.commonroad.polygons import as_complex, contains
from lanestack_core.arrays import Array
from lanestack_core.lane_graph import Lanelet

_SPACING_M = 1.5
_MAX_KM = 2000


@dataclass(frozen=True, eq=False)
class SampledLane:
    """`centre` is (N,) complex points, 1 to 2 m apart unless the lanelet is shorter. The other arrays are at those."""

    lanelet: Lanelet
    centre: Array
    stations: Array
    headings: Array
    half_width_m: Array

    @classmethod
    def of(cls, lanelet: Lanelet) -> SampledLane:
        length_m = lanelet.length_m
        stations = np.linspace(0, length_m, 1 + max(1, min(math.floor(length_m), math.ceil(length_m / _SPACING_M))))
        left, right = (
            np.interp(stations, lanelet.stations, as_complex(side)) for side in (lanelet.left, lanelet.right)
        )
        centre = (left + right) / 2
        headings = np.unwrap(np.angle(np.gradient(centre)))
        return cls(lanelet, centre, stations, headings, np.abs(((left - right) * np.exp(-1j * headings)).imag) / 2)

    @cached_property
    def outline(self) -> Array:
        return as_complex(np.vstack([self.lanelet.right, self.lanelet.left[::-1]]))

    @property
    def length_m(self) -> float:
        return self.lanelet.length_m

    @property
    def neighbours(self) -> list[int]:
        return [id for id in (self.lanelet.left_neighbour, self.lanelet.right_neighbour) if id is not None]

    def locate(self, point: complex) -> tuple[float, float, float]:
        """The station, which may lie beyond an end, the offset to the left, and the lane's heading there."""
        nearest = np.abs(self.centre - point).argmin()
        local = (point - self.centre[nearest]) * np.exp(-1j * self.headings[nearest])
        station = float(self.stations[nearest] + local.real)
        return station, float(local.imag), float(np.interp(station, self.stations, self.headings))


@dataclass(frozen=True, eq=False)
class Roads:
    """`seams` are the slivers between lanelets that lie side by side, which are road too."""

    lanes: dict[int, SampledLane]
    seams: tuple[Array, ...]

    def cover(self, points: Array) -> Array:
        """(M,) for (M,) complex points."""
        covered = np.zeros(len(points), bool)
        for polygon in [*(lane.outline for lane in self.lanes.values()), *self.seams]:
            covered[~covered] = contains(polygon, points[~covered])
        return covered


def read_roads(root: Element) -> Roads:
    lanelets = {lanelet.id: lanelet for lanelet in read_commonroad(root, as_stated=True)}
    if not lanelets:
        raise MapError(root, "has no <lanelet>")
    if (km := sum(lanelet.length_m for lanelet in lanelets.values()) / 1000) > _MAX_KM:
        raise MapError(root, f"has {km:.0f} km of lanes, and at most {_MAX_KM} are read")
    return Roads({id: SampledLane.of(lanelets[id]) for id in sorted(lanelets)}, tuple(_seams(root, lanelets)))


def _seams(root: Element, lanelets: dict[int, Lanelet]) -> Iterator[Array]:
    for id, element in by_id(root.findall("lanelet")).items():
        for name, side, far_side in (("adjacentLeft", "left", "right"), ("adjacentRight", "right", "left")):
            for adjacent in element.findall(name):
                other = lanelets[referred(element, adjacent, "lanelet", lanelets)]
                back = getattr(other, far_side)[::-1] if adjacent.get("drivingDir") == "same" else getattr(other, side)
                yield as_complex(np.vstack([getattr(lanelets[id], side), back]))
