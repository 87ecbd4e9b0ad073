"""Whether an engine gives the lanes that float32 PyTorch does."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import torch
from scipy.special import expit

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH, LENGTH, LOGITS, ROWS, START_Y, STRIPS, XS
from lane_perception.model_file import load_model
from lane_perception.runtime.engine_errors import EngineRefusedError
from lane_perception.runtime.engine_graph import Precision
from lanestack_core.arrays import Array

_PICTURES = 4
_BEST_PRIORS = 16
# The most that a lane may move, on average along it and in the input's pixels, and that a score may change.
_LIMITS: dict[Precision, tuple[float, float]] = {"float32": (0.5, 0.02), "float16": (0.5, 0.02), "int8": (4.0, 0.2)}


def check_engine(infer: Callable[[Array], Array], model: Path, batch: int, precision: Precision) -> None:
    """Raises unless `infer`, given `batch` images at a time, agrees with PyTorch in each place of the batch."""
    network, card = load_model(model)
    count = -(-_PICTURES // batch) * batch
    images = np.stack([draw_road(seed, card.horizon_row) for seed in range(count)])
    found = np.concatenate([infer(images[first : first + batch]) for first in range(0, count, batch)])
    if not np.isfinite(found).all():
        raise EngineRefusedError(f"the {precision} engine gives NaN or infinity")
    with torch.no_grad():
        expected = np.concatenate([network(torch.from_numpy(image[None])).numpy() for image in images])
    (moved_px, changed), (most_px, most_change) = differences(found, expected), _LIMITS[precision]
    if moved_px > most_px or changed > most_change:
        raise EngineRefusedError(
            f"the {precision} engine disagrees with PyTorch: lanes by {moved_px:.2f} px and scores by {changed:.3f}, "
            f"where {most_px} and {most_change} are allowed"
        )


def differences(found: Array, expected: Array) -> tuple[float, float]:
    """Of (B, PRIORS, COLUMNS) predictions: how far each image's best lanes move, and any score, at the worst.

    Priors are compared one to one, since NMS may choose either of two that nearly tie.
    """
    scores, expected_scores = (expit(np.diff(each[..., LOGITS])[..., 0]) for each in (found, expected))
    best = np.argsort(-expected_scores)[:, :_BEST_PRIORS, None]
    lanes, expected_lanes = (np.take_along_axis(each, best, 1) for each in (found, expected))
    above_start = np.arange(ROWS) / STRIPS - expected_lanes[..., START_Y, None]
    in_view = (above_start >= 0) & (above_start <= expected_lanes[..., LENGTH, None])
    in_view &= np.abs(expected_lanes[..., XS] - 0.5) <= 0.5
    gaps = np.abs(lanes - expected_lanes)[..., XS] * in_view * (INPUT_WIDTH - 1)
    return float((gaps.sum(-1) / in_view.sum(-1).clip(1)).max()), float(np.abs(scores - expected_scores).max())


def draw_road(seed: int, horizon_row: float) -> Array:
    """(3, INPUT_HEIGHT, INPUT_WIDTH) float32: four painted lines round a bend, under a pale sky."""
    rng = np.random.default_rng(seed)
    rows, columns = np.mgrid[:INPUT_HEIGHT, :INPUT_WIDTH]
    below = (rows - horizon_row).clip(1e-3)
    # Across the road, in lanes from its leftmost line.
    across = (columns - INPUT_WIDTH / 2 - rng.uniform(-600, 600) / (below + 8)) / (below * 2.2) + rng.uniform(1.3, 1.7)
    on_road = np.abs(across - 1.5) < 1.7
    picture = np.where(on_road[..., None], rng.uniform(0.25, 0.45), (0.2, 0.4, 0.3))
    picture[on_road & (np.abs(across - across.round()) < 0.022)] = 0.85
    picture[rows <= horizon_row] = 0.85, 0.75, 0.65
    picture = cv2.GaussianBlur(picture + rng.normal(0, 0.04, (*rows.shape, 1)), (3, 3), 0)
    return np.ascontiguousarray(picture.clip(0, 1).transpose(2, 0, 1), np.float32)
