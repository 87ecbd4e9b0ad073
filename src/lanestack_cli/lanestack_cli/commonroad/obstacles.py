"""A scenario's recording of its obstacles."""

import cmath
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.elements import MapError, by_id
from lanestack_cli.commonroad import values
from lanestack_cli.commonroad.polygons import Box
from lanestack_cli.commonroad.values import Part
from lanestack_core.arrays import Array

_ALWAYS = (-(2**62), 2**62)
_STATIC_HALVINGS, _MOVING_HALVINGS = 8, 2
_SAME_SPEED_MPS = 0.5


@dataclass(frozen=True, eq=False)
class Sighting:
    """One obstacle from the first of its `steps` to the last, with the format's name for its `kind`.

    An occupancy, which is only a piece of ground, has no `yaw`. `velocity` is there if the file states it.
    """

    id: int
    kind: str
    steps: tuple[int, int]
    parts: tuple[Part, ...]
    position: complex = 0j
    yaw: float | None = None
    velocity: complex | None = None

    @property
    def is_static(self) -> bool:
        return self.steps == _ALWAYS

    def likely_velocity(self, moved: complex) -> complex:
        """The stated one, unless the way it has `moved` in a second belies that: some files' speeds are far out."""
        if self.velocity is None or self.yaw is None:
            return moved
        heading = cmath.rect(1, self.yaw)
        error_mps = ((moved - self.velocity) / heading).real
        return self.velocity + error_mps * heading if abs(error_mps) > _SAME_SPEED_MPS else self.velocity

    def outlines(self) -> list[Array]:
        """As in the benchmark's checker, each part turns about its own centre."""
        return [self.position + part.centre + part.outline * cmath.rect(1, self.yaw or 0) for part in self.parts]

    def boxes(self) -> list[Box]:
        yaw = self.yaw or 0.0
        return [
            Box(self.position + part.centre + box.centre * cmath.rect(1, yaw), box.yaw + yaw, box.length, box.width)
            for part in self.parts
            for box in part.boxes
        ]


class Recording:
    def __init__(self, sightings: Iterable[Sighting]) -> None:
        self.sightings = tuple(sightings)
        self._lasting = [each for each in self.sightings if each.steps[0] < each.steps[1]]
        self._by_step = defaultdict(list)
        for each in self.sightings:
            if each.steps[0] == each.steps[1]:
                self._by_step[each.steps[0]].append(each)

    def at(self, step: int) -> list[Sighting]:
        return self._by_step.get(step, []) + [each for each in self._lasting if each.steps[0] <= step <= each.steps[1]]


def read_recording(root: Element) -> Recording:
    """Buildings and phantoms are left out: the benchmark lets nothing collide with them."""
    elements = by_id(each for each in root if each.tag in ("obstacle", "staticObstacle", "dynamicObstacle"))
    return Recording(sighting for id, element in elements.items() for sighting in _sightings(id, element))


def _sightings(id: int, obstacle: Element) -> Iterator[Sighting]:
    role = (
        obstacle.tag.removesuffix("Obstacle") if obstacle.tag != "obstacle" else obstacle.findtext("role", "").strip()
    )
    if role not in ("static", "dynamic"):
        raise MapError(obstacle, f"role must be static or dynamic, found {role!r:.40}")
    kind, first = obstacle.findtext("type", "unknown").strip(), values.child(obstacle, obstacle, "initialState")
    shape = values.child(obstacle, obstacle, "shape")
    if role == "static":
        yield Sighting(
            id, kind, _ALWAYS, *_placed(obstacle, first, values.parts(obstacle, shape, _STATIC_HALVINGS)), 0j
        )
        return
    body = values.parts(obstacle, shape, _MOVING_HALVINGS)
    for state in [first, *obstacle.findall("trajectory/state")]:
        parts, position, yaw = _placed(obstacle, state, body)
        yield Sighting(id, kind, values.steps(obstacle, state), parts, position, yaw, _velocity(obstacle, state, yaw))
    for occupancy in obstacle.findall("occupancySet/occupancy"):
        ground = values.parts(obstacle, values.child(obstacle, occupancy, "shape"), _MOVING_HALVINGS)
        yield Sighting(id, kind, values.steps(obstacle, occupancy), ground)


def _placed(obstacle: Element, state: Element, body: tuple[Part, ...]) -> tuple[tuple[Part, ...], complex, float]:
    """The shape, position and heading. A state that is uncertain gets a box round all that it allows."""
    low, high = values.interval(obstacle, state, "orientation") or (_course(obstacle, state),) * 2
    yaw, position = (low + high) / 2, values.child(obstacle, state, "position")
    point = position.find("point")
    if point is not None and low == high:
        return body, values.point(obstacle, point), yaw
    if point is None:
        places = np.concatenate([part.centre + part.outline for part in values.parts(obstacle, position)])
    else:
        places = np.array([values.point(obstacle, point)])
    turn = cmath.rect(1, yaw)
    centre, play_along, play_across = _extent(places / turn)
    _, length, width = _extent(np.concatenate([part.centre + part.outline for part in body]))
    swing = (high - low) / 2
    box = Box(0j, 0.0, play_along + _swept(length, width, swing), play_across + _swept(width, length, swing))
    return (Part.of_box(box),), centre * turn, yaw


def _extent(points: Array) -> tuple[complex, float, float]:
    low, high = complex(points.real.min(), points.imag.min()), complex(points.real.max(), points.imag.max())
    return (low + high) / 2, (high - low).real, (high - low).imag


def _swept(side: float, other_side: float, swing: float) -> float:
    """The most that a box measures along one side's direction, as it swings either way."""
    angle = min(swing, math.atan2(other_side, side))
    return side * math.cos(angle) + other_side * math.sin(angle)


def _course(obstacle: Element, state: Element) -> float:
    """A point mass has no heading, but a velocity along each of the scenario's axes."""
    along_y = values.middle(obstacle, state, "velocityY")
    return 0.0 if along_y is None else math.atan2(along_y, values.middle(obstacle, state, "velocity") or 0.0)


def _velocity(obstacle: Element, state: Element, yaw: float) -> complex | None:
    if (speed := values.middle(obstacle, state, "velocity")) is None:
        return None
    if state.find("orientation") is not None:
        return cmath.rect(speed, yaw)
    along_y = values.middle(obstacle, state, "velocityY")
    return None if along_y is None else complex(speed, along_y)
