"""The format's values and shapes. Errors name the `owner`: the obstacle or the planning problem."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.elements import MapError, number
from lanestack_cli.commonroad.polygons import Box, centroid, covering_boxes
from lanestack_core.arrays import Array

Interval = tuple[float, float]

_CIRCLE = np.exp(2j * np.pi * np.arange(64) / 64)
_MAX_SIZE_M = 1e5
_MAX_CORNERS = 10_000


@dataclass(frozen=True, eq=False)
class Part:
    """One shape of a group. Its `outline`, and the `boxes` that cover it, are measured from its `centre`."""

    centre: complex
    outline: Array
    boxes: tuple[Box, ...]

    @classmethod
    def of_box(cls, box: Box) -> "Part":
        centred = box._replace(centre=0j)
        return cls(box.centre, centred.corners(), (centred,))


def child(owner: Element, parent: Element, name: str) -> Element:
    if (found := parent.find(name)) is None:
        raise MapError(owner, f"<{parent.tag}> has no <{name}>")
    return found


def interval(owner: Element, state: Element, name: str) -> Interval | None:
    """An exact value is both ends. None if the state does not have it."""
    if (element := state.find(name)) is None:
        return None
    if (exact := element.findtext("exact")) is not None:
        value = number(owner, name, exact)
        return value, value
    start, end = (
        number(owner, f"{end} in <{name}>", element.findtext(end)) for end in ("intervalStart", "intervalEnd")
    )
    if end < start:
        raise MapError(owner, f"<{name}> ends at {end:g}, before it starts at {start:g}")
    return start, end


def middle(owner: Element, state: Element, name: str) -> float | None:
    ends = interval(owner, state, name)
    return ends and (ends[0] + ends[1]) / 2


def steps(owner: Element, state: Element) -> tuple[int, int]:
    """The first and the last."""
    if (ends := interval(owner, state, "time")) is None:
        raise MapError(owner, f"<{state.tag}> has no <time>")
    if ends[0] % 1 or ends[1] % 1:
        raise MapError(owner, f"<time> counts whole steps, found {ends[0] if ends[0] % 1 else ends[1]:g}")
    return int(ends[0]), int(ends[1])


def point(owner: Element, element: Element | None) -> complex:
    """An absent one is the origin."""
    if element is None:
        return 0j
    return complex(number(owner, "x", element.findtext("x")), number(owner, "y", element.findtext("y")))


def parts(owner: Element, group: Element, halvings: int = 0) -> tuple[Part, ...]:
    """`halvings` limits the boxes that cover a polygon, to two to that power."""
    if not len(group):
        raise MapError(owner, f"<{group.tag}> is empty")
    return tuple(_part(owner, shape, halvings) for shape in group)


def _part(owner: Element, shape: Element, halvings: int) -> Part:
    def size(name: str) -> float:
        return number(owner, name, shape.findtext(name), 0, _MAX_SIZE_M)

    centre = point(owner, shape.find("center"))
    if shape.tag == "rectangle":
        yaw = number(owner, "orientation", shape.findtext("orientation", "0"))
        return Part.of_box(Box(centre, yaw, size("length"), size("width")))
    if shape.tag == "circle":
        radius = size("radius")
        return Part(centre, radius * _CIRCLE, (Box(0j, 0.0, 2 * radius, 2 * radius),))
    if shape.tag != "polygon":
        raise MapError(owner, f"a shape is a rectangle, a circle or a polygon, found <{shape.tag}>")
    corners = np.array([point(owner, corner) for corner in shape.findall("point")])
    if not 3 <= len(corners) <= _MAX_CORNERS:
        raise MapError(owner, f"a polygon has from 3 to {_MAX_CORNERS} points, found {len(corners)}")
    centre = centroid(corners)
    return Part(centre, corners - centre, tuple(covering_boxes(corners - centre, halvings)))
