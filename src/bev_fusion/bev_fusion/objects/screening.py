"""A detector's boxes, reduced to one for each road user."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bev_fusion.objects.builds import BUILDS, RIDDEN, TWO_WHEELER, VEHICLE, WALKER, kind_of
from lanestack_core.camera import Camera
from lanestack_core.detections import BOTTOM, LEFT, RIGHT, TOP, Detection, areas, box_array, shared_areas

MAX_BOXES = 64
_SMALLEST_PX = 2.0
_SAME = 0.7  # intersection over union
_INSIDE = 0.85  # of the smaller box
_BONNET_WIDTH, _CABIN_WIDTH, _BONNET_BOTTOM = 0.5, 0.95, 0.93  # of the picture
_BONNET_DIP = 0.07  # the slope down to its top edge. The roof of a car so near is about level with the camera


def screen(detections: Sequence[Detection], camera: Camera) -> tuple[list[Detection], float]:
    """The road users, surest first, and the row at which our own bonnet begins, or infinity if it was not detected."""
    last = np.tile([camera.lens.width - 1, camera.lens.height - 1], 2)
    usable = [
        replace(each, box=tuple(np.clip(each.box, 0, last).tolist()))
        for each in detections
        if each.label in BUILDS and 0 <= each.score <= 1 and np.isfinite(each.box).all()
    ]
    usable = [each for each in usable if min(np.subtract(each.box[RIGHT:], each.box[:RIGHT])) >= _SMALLEST_PX]
    usable = sorted(usable, key=lambda each: -each.score)[:MAX_BOXES]
    bonnets = [each for each in usable if _is_our_bonnet(each, camera)]
    others = [each for each in usable if each not in bonnets and not _is_our_cabin(each, camera)]
    bonnet_row = min((each.box[TOP] for each in bonnets), default=np.inf)
    return _without_passengers(_with_riders(_without_doubles(others))), bonnet_row


def _reaches_down(each: Detection, camera: Camera, least_width: float) -> bool:
    is_wide = each.box[RIGHT] - each.box[LEFT] >= least_width * camera.lens.width
    return kind_of(each.label) is VEHICLE and is_wide and each.box[BOTTOM] >= _BONNET_BOTTOM * camera.lens.height


def _is_our_bonnet(each: Detection, camera: Camera) -> bool:
    """From high up, as in a lorry, the roof of a car ahead is as far down, so there the fit has to tell."""
    if not _reaches_down(each, camera, _BONNET_WIDTH) or camera.base_from_camera.translation[2] > 1.8:
        return False
    x, y, z = camera.rays(np.array([(each.box[LEFT] + each.box[RIGHT]) / 2, each.box[TOP]]))
    return bool(-z > _BONNET_DIP * np.hypot(x, y))


def _is_our_cabin(each: Detection, camera: Camera) -> bool:
    """A dashboard with the windscreen's frame is detected as a car around the whole picture."""
    return _reaches_down(each, camera, _CABIN_WIDTH)


def _without_doubles(found: list[Detection]) -> list[Detection]:
    boxes = box_array(found)
    shared, area = shared_areas(boxes, boxes), areas(boxes)
    same = shared > _SAME * (area[:, None] + area - shared)
    kept: list[int] = []
    for index, each in enumerate(found):
        if not any(same[index, other] and kind_of(found[other].label) is kind_of(each.label) for other in kept):
            kept.append(index)
    return [found[index] for index in kept]


def _with_riders(found: list[Detection]) -> list[Detection]:
    """A person above the middle of a two-wheeler, with feet no lower than its wheels, joins its box."""
    result = list(found)
    for cycle in (each for each in found if kind_of(each.label) is TWO_WHEELER):
        left, top, right, bottom = cycle.box
        riders = [
            each
            for each in result
            if kind_of(each.label) is WALKER
            and left <= (each.box[LEFT] + each.box[RIGHT]) / 2 <= right
            and each.box[TOP] < top < each.box[BOTTOM] <= bottom + 0.1 * (bottom - top)
        ]
        if riders:
            boxes = box_array([cycle, *riders])
            box = (*boxes[:, :RIGHT].min(axis=0).tolist(), *boxes[:, RIGHT:].max(axis=0).tolist())
            whole = Detection(RIDDEN + cycle.label, max(each.score for each in (cycle, *riders)), box)
            result = [whole if each is cycle else each for each in result if each not in riders]
    return result


def _without_passengers(found: list[Detection]) -> list[Detection]:
    """What lies within a vehicle's box and well off its ground is in it, on it, or a part of it."""
    boxes = box_array(found)
    inside = shared_areas(boxes, boxes) >= _INSIDE * areas(boxes)[:, None]
    raised = boxes[:, BOTTOM, None] < boxes[:, BOTTOM] - 0.3 * (boxes[:, BOTTOM] - boxes[:, TOP])
    carriers = np.array([kind_of(each.label) is VEHICLE for each in found], bool)
    carried = (inside & raised & carriers).any(axis=1)
    return [each for each, gone in zip(found, carried, strict=True) if not gone or kind_of(each.label) is VEHICLE]
