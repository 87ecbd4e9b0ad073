"""The lane graph, the route and the scenery on the bird's-eye panel."""

import numpy as np

from lanestack_cli.top_view import HEIGHT, WIDTH, TopView
from lanestack_core.arrays import Array
from lanestack_core.drawing import Colour, fill, stroke, tint
from lanestack_core.lane_outline import borders, stop_line
from lanestack_core.scene import Lane, Scene

_ROAD: Colour = (70, 54, 43)
_ROUTE: Colour = (128, 84, 48)
_CONNECTOR: Colour = (104, 86, 72)
_PAINT: Colour = (176, 164, 152)
_SCENERY: Colour = (92, 92, 96)


def draw_roads(canvas: Array, view: TopView, scene: Scene) -> None:
    if scene.occupancy and scene.occupancy.cells.size:
        tint(canvas, view.laid_out(scene.occupancy, (scene.occupancy.cells > 0) * np.uint8(200)), _SCENERY)
    sides = {lane: tuple(map(view.pixels, borders(lane))) for lane in scene.lanes}
    shown = [lane for lane in scene.lanes if _is_on_the_panel(np.concatenate(sides[lane]))]
    for lane in sorted(shown, key=lambda lane: lane.id in scene.route):
        left, right = sides[lane]
        fill(canvas, np.concatenate([left, right[::-1]]), _ROUTE if lane.id in scene.route else _ROAD)
    for lane in shown:
        _draw_paint(canvas, lane, *sides[lane])
    for ends, (red, green, blue) in filter(None, map(stop_line, shown)):
        stroke(canvas, view.pixels(ends), (round(255 * blue), round(255 * green), round(255 * red)), 3)


def _is_on_the_panel(pixels: Array) -> bool:
    return bool((pixels.max(axis=0) > 0).all() and (pixels.min(axis=0) < (WIDTH, HEIGHT)).all())


def _draw_paint(canvas: Array, lane: Lane, left: Array, right: Array) -> None:
    if lane.kind == "crossing":
        for share in np.linspace(0, len(left) - 1, 2 * len(left)):
            stripe = [[np.interp(share, np.arange(len(side)), axis) for axis in side.T] for side in (left, right)]
            stroke(canvas, np.array(stripe), _PAINT)
    elif lane.turn != "none":
        stroke(canvas, (left + right) / 2, _CONNECTOR)
    for side, marking in ((left, lane.left_marking), (right, lane.right_marking)):
        if marking == "dashed":
            # Lanes that run opposite ways share a line, so the dashes of both begin at its lower end.
            upward = side if side[0, 1] > side[-1, 1] else side[::-1]
            for row in range(0, len(side) - 1, 3):
                stroke(canvas, upward[row : row + 2], _PAINT)
        elif marking != "none":
            stroke(canvas, side, _PAINT)
