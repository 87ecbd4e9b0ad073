"""Tracked boxes as labels. Where the detector cannot have seen one, none is asked for or forbidden."""

from collections.abc import Sequence

import numpy as np

from bev_fusion.learned.layout import OBJECT_LABELS, PATH_STEP_S, PATH_STEPS, Size
from bev_fusion.learned.training.labels import box_labels
from bev_fusion.learned.training.recorded.format import LabelledInstant
from lanestack_core.arrays import Array

_NEAREST_LABEL = {"bus": "truck", "trailer": "truck", "motorcycle": "bicycle"}
_SURE = 0.5
_LATER_S = PATH_STEP_S * np.arange(1, PATH_STEPS + 1)


def road_user_labels(onward: Sequence[LabelledInstant], bare: Array, size: Size) -> dict[str, Array]:
    """Of the first instant, with the paths that the others show. `bare` cells are seen clear of every mask."""
    now, map_from_base = onward[0], onward[0].map_from_base.pose()
    origin, back = complex(*map_from_base.translation[:2]), np.exp(-1j * map_from_base.yaw)
    boxes = sorted(now.boxes or (), key=lambda box: abs(complex(*box.centre_m) - origin))[: size.objects - 1]
    rows, futures = [], []
    for box in boxes:
        place, velocity = (complex(*box.centre_m) - origin) * back, complex(*box.velocity_mps) * back
        rows.append([place.real, place.imag, *box.size_m, box.yaw - map_from_base.yaw, velocity.real, velocity.imag])
        futures.append((_future(box.track, onward) - complex(*box.centre_m)) * back)
    classes = np.array([OBJECT_LABELS.index(_NEAREST_LABEL.get(box.label, box.label)) for box in boxes], int)
    paths = np.array(futures, complex).reshape(-1, PATH_STEPS, 1).view(float)
    labels = box_labels(np.reshape(rows, (-1, 8)), classes, paths, size)
    labels["box_known"] = np.array([box.confidence >= _SURE for box in boxes] + [False] * (size.objects - len(boxes)))
    # The loss leaves out the cells of a box that is not known, which the last one never is.
    labels["box_cells"][(labels["box_cells"] == 0) & ~bare] = size.objects
    if now.boxes is None:
        labels["box_classes"][:] = 1  # which leaves no spare place in which to learn that a proposal is false
    return labels


def _future(track: int, onward: Sequence[LabelledInstant]) -> Array:
    """(PATH_STEPS,) places as x + iy, NaN after the track's end."""
    times_s, places = [], []
    for instant in onward:
        times_s.append((instant.stamp_ns - onward[0].stamp_ns) * 1e-9)
        if not (box := next((each for each in instant.boxes or () if each.track == track), None)):
            break
        places.append(complex(*box.centre_m))
        if times_s[-1] >= _LATER_S[-1]:
            break
    return np.asarray(np.interp(_LATER_S, times_s[: len(places)], places, right=complex(np.nan, np.nan)))
