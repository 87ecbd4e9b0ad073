"""What the network was shown, over what it made of it, beside the truth."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from bev_fusion.learned.develop import develop
from bev_fusion.learned.lane_graph.to_lanes import lanes_of
from bev_fusion.learned.layout import LAYERS, VOXEL_M, Size, Voxel
from bev_fusion.learned.markers import COLOURS
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.runtime import Shot
from lanestack_cli.bev.scores import Truth
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.lane_outline import stop_line
from lanestack_core.raw import GAMMA
from lanestack_core.scene import Lane

_SIDE, _ACROSS = 768, 4
_PALETTE = np.array([COLOURS.get(each, (0, 0, 0))[::-1] for each in Voxel]) * 200
_LANE, _JUNCTION, _BOX, _PATH = (120, 255, 120), (255, 200, 120), (255, 255, 255), (0, 255, 255)
_OUTLINE = np.array([1, 1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j, 1, 0]) / 2


def write_picture(
    path: Path, shots: Sequence[Shot], percept: Percept, voxels: Array, size: Size, truth: Truth | None = None
) -> None:
    boxes = [(each.x, each.y, each.length, each.width, each.height, each.yaw) for each in percept.objects]
    paths = [each.paths[0].points for each in percept.objects]
    panels = [_from_above(voxels, lanes_of(percept.points, percept.sentence), np.reshape(boxes, (-1, 6)), paths)]
    if truth:
        paths = [box[:2] + np.vstack([(0, 0), future]) for box, future in zip(truth.boxes, truth.futures, strict=True)]
        panels.append(_from_above(truth.voxels, list(truth.graph.lanes.values()), truth.boxes, paths))
    width = len(panels) * _SIDE // _ACROSS
    views = [(255 * develop(*shot, size).clamp(min=0) ** (1 / GAMMA)).byte().permute(1, 2, 0).numpy() for shot in shots]
    views = [cv2.resize(view, (width, width * size.view_height // size.view_width)) for view in views]
    views += [0 * views[0]] * (-len(views) % _ACROSS)
    rows = [np.hstack(views[first : first + _ACROSS]) for first in range(0, len(views), _ACROSS)]
    write_atomically(path, cv2.imencode(path.suffix, np.vstack([*rows, np.hstack(panels)]))[1].tobytes())


def _from_above(voxels: Array, lanes: Sequence[Lane], boxes: Array, paths: Sequence[Array]) -> Array:
    """Ahead is up."""
    tops = np.take_along_axis(voxels, ((voxels > 0) * np.arange(LAYERS)).argmax(2)[..., None], 2)[::-1, ::-1, 0]
    picture = cv2.resize(_PALETTE[tops].astype(np.uint8), (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)

    def draw(points: Array, colour: Sequence[float], width: int = 1) -> None:
        pixels = _SIDE * (0.5 - points[np.isfinite(points).all(axis=1), ::-1] / (len(voxels) * VOXEL_M))
        cv2.polylines(picture, [np.rint(pixels).astype(np.int32)], False, colour, width, cv2.LINE_AA)

    for lane in lanes:
        draw(lane.centre, _LANE if lane.turn == "none" else _JUNCTION)
        if line := stop_line(lane):
            draw(line[0], [255 * each for each in line[1][::-1]], 3)
    for (x, y, length, width, _, yaw), path in zip(boxes[:, :6], paths, strict=True):
        draw(
            (x + 1j * y + (_OUTLINE.real * length + 1j * _OUTLINE.imag * width) * np.exp(1j * yaw))[:, None].view(
                float
            ),
            _BOX,
        )
        draw(path, _PATH)
    return np.asarray(picture)
