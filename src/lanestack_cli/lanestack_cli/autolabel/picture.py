"""A map from above: the ground as the drives saw it, the lanes with their directions, and the lines."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from data_engine.mapping.ribbon import SHADE, WEIGHT, Ribbon, offsets_within
from data_engine.mapping.spine import STEP_M
from data_engine.mapping.vector_map import VectorMap
from lanestack_cli.lettering import write
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.drawing import Colour, stroke
from lanestack_core.lane_graph import Marking

_MOST_PIXELS, _FINEST_M, _MARGIN_M = 2400, 0.11, 15.0
_BLOCK_ROWS = 2000
_LANE: Colour = (230, 150, 60)
_LINES: dict[Marking, Colour] = {
    "solid": (60, 60, 240),
    "dashed": (60, 220, 240),
    "double": (220, 80, 220),
    "kerb": (90, 220, 90),
    "none": (200, 200, 200),
}


def write_picture(vector_map: VectorMap, path: Path) -> None:
    """x runs to the right, and y up."""
    places = np.vstack([np.zeros((1, 2)), *(ribbon.spine.points for ribbon in vector_map.ribbons)])
    low, high = places.min(axis=0) - _MARGIN_M, places.max(axis=0) + _MARGIN_M
    pixel_m = max((high - low).max() / _MOST_PIXELS, _FINEST_M)
    width, height = np.ceil((high - low) / pixel_m).astype(int).tolist()

    def pixels(points: Array) -> Array:
        return np.asarray((points[..., :2] - (low[0], high[1])) * (1, -1) / pixel_m)

    canvas = np.full((height, max(width, 600), 3), 30, np.uint8)
    for ribbon in vector_map.ribbons:
        _lay(canvas, ribbon, pixels)
    for lanelet in vector_map.lanelets:
        end, across = lanelet.centre[-1], (lanelet.left - lanelet.right)[-1] / 6
        back = np.array([-across[1], across[0], 0]) * 2
        stroke(canvas, pixels(lanelet.centre), _LANE)
        stroke(canvas, pixels(np.array([end + back + across, end, end + back - across])), _LANE)
    for line in vector_map.lines:
        stroke(canvas, pixels(line.points), _LINES[line.marking])
    for index, (name, colour) in enumerate([*list(_LINES.items())[:-1], ("lane", _LANE)]):
        write(canvas, name, (12 + 70 * index, 14), 14, colour)
    write(canvas, f"model-labelled, {(high - low)[0]:.0f} m across", (372, 14), 14, _LINES["none"])
    write_atomically(path, cv2.imencode(".png", canvas)[1].tobytes())


def _lay(canvas: Array, ribbon: Ribbon, pixels: Callable[[Array], Array]) -> None:
    for first in range(0, len(ribbon.cells), _BLOCK_ROWS):
        stations_m = np.arange(first, min(first + _BLOCK_ROWS, len(ribbon.cells)), 0.5)[:, None] * STEP_M
        offsets_m = offsets_within(2 * ribbon.half_width_m) / 2
        cells, at = ribbon.sample(stations_m, offsets_m), pixels(ribbon.spine.places(stations_m, offsets_m))
        seen = (cells[..., WEIGHT] > 0.15) & ((at >= 0) & (at < np.array(canvas.shape[1::-1]) - 1)).all(axis=2)
        columns, rows = np.rint(at[seen]).astype(int).T
        canvas[rows, columns] = (100 + 110 * cells[seen][:, [SHADE]]).clip(0, 255)
