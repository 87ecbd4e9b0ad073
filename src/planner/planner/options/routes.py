"""Which lanes lead where the car is going, and how many changes of lane that takes."""

import heapq
import math
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from planner.lane_map import LaneMap

LEFT, RIGHT = 1, -1

_CHANGE = 1.0
_OFF_THE_ROUTE, _TURN = 0.01, 0.1
_SOLID = 3.0  # a solid line is crossed only where the route leaves no other way
_NEARER_M = 20.0  # to a destination out of view, is worth a change of lane
_BESIDE_M = 5.0  # a lane that keeps within this of the route does not stray from it
_MARKS_M, _MOST_MARKS = 4.0, 100  # the spacing and number of the points at which lanes are compared


class Way(NamedTuple):
    """Lanes that follow each other. The car has to leave them `changes` times, first within `leave_by_m`."""

    chain: tuple[int, ...]
    changes: int
    leave_by_m: float


class Routes:
    """`target` is the middle of the destination in `base_link`. Without it or a route, the car follows the road."""

    def __init__(self, lanes: LaneMap, route: Sequence[int], target: Array | None) -> None:
        self._lanes = lanes
        self.on_route = {lanes.index[id] for id in route if id in lanes.index}
        self.effort = [math.inf] * len(lanes.lanes)
        beside: list[list[tuple[int, float]]] = [[] for _ in lanes.lanes]
        for lane in range(len(lanes.lanes)):
            for _, neighbour, crossable in self.neighbours(lane):
                beside[neighbour].append((lane, _CHANGE if crossable else _SOLID))
        queue = sorted(self._ends(route, target))
        while queue:
            effort, lane = heapq.heappop(queue)
            if effort < self.effort[lane]:
                self.effort[lane] = effort
                for other, step in (
                    *beside[lane],
                    *((before, self._toll(lane)) for before in lanes.predecessors[lane]),
                ):
                    heapq.heappush(queue, (effort + step, other))

    def neighbours(self, index: int) -> Iterator[tuple[int, int, bool]]:
        """The side, the lane, and whether the line between them may be crossed."""
        lane, known = self._lanes.lanes[index], self._lanes.index
        for side, id, marking in (
            (LEFT, lane.left_neighbour, lane.left_marking),
            (RIGHT, lane.right_neighbour, lane.right_marking),
        ):
            if id in known and marking != "kerb" and self._lanes.lanes[known[id]].kind == "road":
                yield side, known[id], marking in ("none", "dashed")

    def way(self, first: int, length_m: float, taken: Collection[int]) -> Way:
        """At a fork with nothing to choose, the lane `taken` before comes first, and then the straightest."""
        chain, reached_m, leave_by_m = [first], 0.0, math.inf
        while True:
            lane = chain[-1]
            reached_m += self._lanes.lengths_m[lane]
            onward = [each for each in self._lanes.successors[lane] if each not in chain]
            best = min(onward, key=lambda each: self._rank(lane, each, taken), default=None)
            worse = bool(onward or not self._lanes.lanes[lane].successors) and (
                best is None or self.effort[best] > self.effort[lane] + _CHANGE / 2
            )
            if worse and self._changes(lane):
                leave_by_m = min(leave_by_m, reached_m)
            if best is None or reached_m >= length_m:
                return Way(tuple(chain), max(map(self._changes, chain)), leave_by_m)
            chain.append(best)

    def astray_m(self, way: Way) -> float:
        """How much of it is neither on the route nor beside it. The taper of a merging lane is beside it."""
        others = [lane for lane in way.chain if lane not in self._route_and_neighbours]
        return sum(self._lanes.lengths_m[lane] for lane in others if self._apart_m(lane) > _BESIDE_M)

    @cached_property
    def _route_and_neighbours(self) -> set[int]:
        return self.on_route | {beside for lane in self.on_route for _, beside, _ in self.neighbours(lane)}

    def _apart_m(self, lane: int) -> float:
        """The farthest that it gets from the route."""
        return float(np.abs(self._marks(lane)[:, None] - self._route_marks).min(axis=1).max())

    @cached_property
    def _route_marks(self) -> Array:
        return np.concatenate([self._marks(lane) for lane in self.on_route])

    def _marks(self, lane: int) -> Array:
        """Points along its middle, as complex numbers."""
        length_m = self._lanes.lengths_m[lane]
        stations_m = np.linspace(0, length_m, min(2 + int(length_m / _MARKS_M), _MOST_MARKS))
        marks: Array = self._lanes.trace([lane], stations_m)[:, :2] @ np.array([1, 1j])
        return marks

    def _rank(self, lane: int, successor: int, taken: Collection[int]) -> tuple[float, bool, float]:
        before, after = (self._lanes.lanes[each].centre for each in (lane, successor))
        turn = complex(*(after[-1] - after[-2])) * complex(*(before[-1] - before[-2])).conjugate()
        return (
            round(self.effort[successor] + self._toll(successor), 3),
            successor not in taken,
            abs(math.atan2(turn.imag, turn.real)),
        )

    def _changes(self, lane: int) -> int:
        better = [
            other for _, other, _ in self.neighbours(lane) if self.effort[other] < self.effort[lane] - _CHANGE / 2
        ]
        return 1 + min(map(self._changes, better)) if better else 0

    def _toll(self, lane: int) -> float:
        if self._lanes.lanes[lane].kind != "road":
            return 10 * _SOLID
        if self.on_route:
            return _OFF_THE_ROUTE * (lane not in self.on_route)
        return _TURN * (self._lanes.lanes[lane].turn in ("left", "right"))

    def _ends(self, route: Sequence[int], target: Array | None) -> list[tuple[float, int]]:
        """The lanes at which the car's way leaves the view, or arrives, and the effort that is left there."""
        lanes = self._lanes
        if self.on_route:
            # A route that leaves the view and comes back is followed as far as the stretch that is nearest to the car.
            seen = [lanes.index.get(id) for id in route]
            nearest = min(self.on_route, key=lambda lane: np.abs(lanes.lanes[lane].centre).sum(axis=1).min())
            rest = [*seen[seen.index(nearest) :], None]
            return [(0.0, lane) for lane in rest[: rest.index(None)][-1:] if lane is not None]
        leaving = [
            index for index, lane in enumerate(lanes.lanes) if len(lanes.successors[index]) < len(lane.successors)
        ]
        if target is None:
            return [(0.0, lane) for lane in leaving]
        apart_m = [float(np.hypot(*(lane.centre - target).T).min()) for lane in lanes.lanes]
        arriving = [
            (0.0, index) for index, lane in enumerate(lanes.lanes) if apart_m[index] < lane.half_width_m.max() + 0.3
        ]
        return arriving or [(math.dist(lanes.lanes[lane].centre[-1], target) / _NEARER_M, lane) for lane in leaving]
