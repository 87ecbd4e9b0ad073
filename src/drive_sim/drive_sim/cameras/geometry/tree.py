"""A bounding volume hierarchy, split by the surface area heuristic."""

import numba
import numpy as np

from drive_sim.cameras.records import NODE
from lanestack_core.arrays import Array

_MARGIN_M = 1e-3  # gives a level triangle's box a thickness
_Box = tuple[float, float, float, float, float, float]


def build_tree(low: Array, high: Array) -> Array:
    """The 2N - 1 NODEs over N boxes, given by their (N, 3) corners."""
    count = len(low)
    boxes = np.hstack([low - _MARGIN_M, high + _MARGIN_M]).astype(float)
    if not np.isfinite(boxes).all():  # the compiled code checks no index
        raise ValueError("a shape's place or size is not finite")
    order = np.ascontiguousarray(np.argsort(low + high, axis=0, kind="stable").T)
    bounds, links = np.empty((2 * count - 1, 6)), np.zeros((2 * count - 1, 8), np.int64)
    spans = np.full((2 * count - 1, 2), (0, count))
    _split(boxes, order, bounds, links, spans, np.empty(count), np.empty((2, count), np.int64))
    nodes = np.empty(len(bounds), NODE)
    nodes["low"], nodes["high"], nodes["enter"], nodes["skip"] = (
        bounds[:, :3],
        bounds[:, 3:],
        links[:, :4],
        links[:, 4:],
    )
    return nodes


@numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False, fastmath=True)  # type: ignore[untyped-decorator]
def _grown(box: _Box, boxes: Array, item: int) -> tuple[_Box, float]:
    """And half of its area."""
    a, b, c = min(box[0], boxes[item, 0]), min(box[1], boxes[item, 1]), min(box[2], boxes[item, 2])
    d, e, f = max(box[3], boxes[item, 3]), max(box[4], boxes[item, 4]), max(box[5], boxes[item, 5])
    return (a, b, c, d, e, f), (d - a) * (e - b) + (f - c) * (d - a + e - b)


@numba.njit(cache=True, nogil=True, no_cfunc_wrapper=True, _nrt=False)  # type: ignore[untyped-decorator]
def _split(boxes: Array, order: Array, bounds: Array, links: Array, spans: Array, areas: Array, spare: Array) -> None:
    """Each node owns a span of `order`, which lists the boxes sorted along each axis. Parents come before children."""
    nothing = (1e30, 1e30, 1e30, -1e30, -1e30, -1e30)
    for node in range(len(bounds)):
        start, stop, least, best, middle = spans[node, 0], spans[node, 1], np.inf, 0, 0
        for axis in range(3):
            box = nothing
            for at in range(stop - 1, start - 1, -1):
                box, areas[at] = _grown(box, boxes, order[axis, at])
            bounds[node, axis], bounds[node, axis + 3] = box[axis], box[axis + 3]
            box = nothing
            for at in range(start + 1, stop):
                box, area = _grown(box, boxes, order[axis, at - 1])
                cost = area * (at - start) + areas[at] * (stop - at)
                if cost < least:
                    least, best, middle = cost, axis, at
        if stop - start == 1:
            for quadrant in range(4):
                links[node, quadrant] = -1 - order[0, start]
            continue

        for at in range(start, stop):
            spare[0, order[best, at]] = at < middle
        for axis in range(3):
            left, right = start, middle
            for at in range(start, stop):
                item = order[axis, at]
                spare[1, left if spare[0, item] else right] = item
                left, right = left + spare[0, item], right + 1 - spare[0, item]
            for at in range(start, stop):
                order[axis, at] = spare[1, at]

        lower, upper = node + 1, node + 2 * (middle - start)
        spans[lower, 0], spans[lower, 1], spans[upper, 0], spans[upper, 1] = start, middle, middle, stop
        for quadrant in range(4):
            near, far = (upper, lower) if quadrant >> best & 1 else (lower, upper)
            links[node, quadrant], links[near, 4 + quadrant] = near, far
            links[far, 4 + quadrant] = links[node, 4 + quadrant]
