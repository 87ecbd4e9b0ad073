"""A drawn junction, as the network's inputs, on which to check an engine. It needs no simulator and no data."""

import math

import numpy as np
import torch

from bev_fusion.learned.layout import NAVIGATION_CELL_M, Size
from bev_fusion.learned.ledger import TAPS, Instant, Ledger
from bev_fusion.learned.network.step import Inputs, Outputs
from bev_fusion.learned.views import SPANS_RAD, UNSEEN, rays
from lanestack_core.arrays import Array

_LANE_M, _CROSSROADS_M, _PAINT_M = 3.5, 22.0, 0.08
_STEP_S, _SPEED_MPS = 0.2, 8.0
_SKY, _GRASS, _ASPHALT, _PAINT = (0.7, 0.55, 0.4), (0.03, 0.14, 0.06), (0.09, 0.09, 0.09), (0.7, 0.7, 0.7)


def drawn_inputs(size: Size, cameras: int, earlier: Outputs | None = None) -> Inputs:
    """With cameras all round. Given the outputs for the first frame, it is the second, which remembers them."""
    ledger, ahead_m = Ledger(), _STEP_S * _SPEED_MPS if earlier else 0.0
    order = ledger.step(Instant(0, 0, 0, 0, _SPEED_MPS, 0, 0))
    blank = Inputs.blank(size, cameras)
    if earlier:
        order = ledger.step(Instant(_STEP_S, ahead_m, 0, 0.01, _SPEED_MPS, 0, 0.05))
        blank = blank._replace(queue=earlier.pushed[:, None].repeat(1, TAPS, 1, 1, 1), map=earlier.next_map)
    views = np.array([(1.5, 0, 1.5, math.tau * at / cameras, SPANS_RAD[3 + at % 2]) for at in range(cameras)])
    light = np.stack([_picture(view, ahead_m, size) for view in views])
    x, y = np.moveaxis(size.centres(NAVIGATION_CELL_M), -1, 0)
    navigation = np.stack([_is_road(x + ahead_m, y), np.abs(y) < NAVIGATION_CELL_M])
    arrays = light, views, navigation, order.then_from_now, order.facts
    tensors = [torch.tensor(each[None], dtype=torch.float32) for each in arrays]
    return Inputs(*tensors[:3], blank.queue, blank.map, *tensors[3:])  # type: ignore[call-arg]


def _is_road(x: Array, y: Array) -> Array:
    return np.asarray((np.abs(y - _LANE_M / 2) < _LANE_M + 0.4) | (np.abs(x - _CROSSROADS_M) < _LANE_M + 0.4))


def _picture(view: Array, ahead_m: float, size: Size) -> Array:
    """(3, H, W) light of flat ground. The camera does not cover one corner."""
    view_x, view_y, height_m, yaw, span = view
    right, down, forward = np.moveaxis(rays(span, size.view_width, size.view_height), -1, 0)
    places = height_m / down.clip(1e-3) * (forward - 1j * right) * np.exp(1j * yaw)
    x, y = places.real + view_x + ahead_m, places.imag + view_y
    lanes, before_m = y / _LANE_M + 0.5, _CROSSROADS_M - 2 * _LANE_M - x
    is_line = (np.abs(lanes - lanes.round()) < _PAINT_M / _LANE_M) & (np.abs(x - _CROSSROADS_M) > 2 * _LANE_M)
    is_stop_line = (np.abs(before_m) < 0.25) & (np.abs(y) < _LANE_M / 2)
    picture = np.where(_is_road(x, y)[..., None], _ASPHALT, _GRASS)
    picture[_is_road(x, y) & (is_line | is_stop_line)] = _PAINT
    picture[down <= 0] = _SKY
    picture *= np.random.default_rng(0).uniform(0.9, 1.1, (*down.shape, 1))
    picture[: size.view_height // 8, : size.view_width // 8] = UNSEEN
    return picture.transpose(2, 0, 1)
