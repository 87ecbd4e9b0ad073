"""Road users in one picture: their boxes, and the pixels that they may cover."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from bev_fusion.learned.training.recorded.format import MOVING, STANDING
from bev_fusion.objects.builds import RIDDEN
from bev_fusion.objects.screening import screen
from data_engine.labels.hindsight import Box, History, Look
from data_engine.labels.records import BoxLabel
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import RIGHT, areas, shared_areas
from lanestack_core.pose import Pose

# Throughout a box, as shares of its size: some corners of a near one have no pixel.
_LATTICE = np.array(list(product(np.linspace(-0.5, 0.5, 9), np.linspace(-0.5, 0.5, 5), (0, 0.5, 1))))
_SURE_ALONE, _UNTRACKED = 0.7, 0.5  # the score that a box needs without a track, and the share of it that it keeps
_SAME = 0.4  # intersection over union
_SMALLEST_PX = 3


def box_labels(look: Look, histories: Sequence[History], base_from_map: Pose) -> list[BoxLabel]:
    """`histories` are those that span the look's instant."""
    key, labels = (look.instant, look.camera.name), []
    for history in histories:
        step = history.instants.index(look.instant)
        if box := history.boxes.get(key) or _projected(history, step, base_from_map, look.camera):
            labels.append(
                BoxLabel(
                    track=history.id,
                    label=history.label,
                    box=_rounded(box),
                    moving=history.moving,
                    confidence=round(float(history.confidences[step]), 3),
                    source="detector" if key in history.boxes else "track",
                )
            )
    tracked = np.reshape([label.box for label in labels], (-1, 4))
    for each in screen(look.detections, look.camera)[0]:
        shared = shared_areas(np.array([each.box]), tracked)[0]
        is_tracked = (shared > _SAME * (areas(np.array(each.box)) + areas(tracked) - shared)).any()
        if each.score >= _SURE_ALONE and not is_tracked:
            name, box, score = each.label.removeprefix(RIDDEN), _rounded(each.box), round(_UNTRACKED * each.score, 3)
            labels.append(BoxLabel(track=None, label=name, box=box, moving=True, confidence=score, source="detector"))
    return labels


def draw_mask(boxes: Sequence[BoxLabel], width: int, height: int) -> Array:
    """(H, W) uint8: MOVING, STANDING or 0."""
    mask = np.zeros((height, width), np.uint8)
    for each in sorted(boxes, key=lambda each: each.moving):
        left, top, right, bottom = np.rint(each.box).astype(int).clip(0)
        mask[top : bottom + 1, left : right + 1] = MOVING if each.moving else STANDING
    return mask


def road_user_in_base(history: History, step: int, base_from_map: Pose) -> Pose:
    """`base_from_user`, for the middle of its underside. It stands on the plane of our own wheels."""
    map_from_base = base_from_map.inverse()
    x, y, _ = base_from_map.apply(np.array([*history.states[step, :2], map_from_base.translation[2]]))
    return Pose.from_euler(x, y, yaw=history.yaws[step] - map_from_base.yaw)


def _projected(history: History, step: int, base_from_map: Pose, camera: Camera) -> Box | None:
    pixels = camera.project(road_user_in_base(history, step, base_from_map).apply(_LATTICE * history.size_m))
    pixels, last = pixels[np.isfinite(pixels).all(axis=1)], np.array([camera.lens.width - 1, camera.lens.height - 1])
    if not ((pixels >= 0) & (pixels <= last)).all(axis=1).any():
        return None
    box = np.concatenate([pixels.min(axis=0).clip(0, last), pixels.max(axis=0).clip(0, last)])
    return _rounded(box.tolist()) if (box[RIGHT:] - box[:RIGHT]).min() >= _SMALLEST_PX else None


def _rounded(box: Sequence[float]) -> Box:
    left, top, right, bottom = (round(value, 1) for value in box)
    return left, top, right, bottom
