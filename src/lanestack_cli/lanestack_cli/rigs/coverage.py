"""Where the chessboards lay in the picture, and how far the lens misses each corner."""

import cv2
import numpy as np

from lanestack_cli.rigs.lens_fit import LensFit
from lanestack_core.arrays import Array

_CELLS = (16, 12)
_WIDTH, _HEADER, _FOOTER = 1280, 64, 130
_MAGNIFIED = 10
_WORST_PX = 2.0  # the end of the colour scale
_INK, _PAPER, _BARE = (40, 40, 40), (255, 255, 255), (215, 215, 245)


def covered_cells(fit: LensFit) -> Array:
    """(rows, columns) of whether a board lay on the cell's middle."""
    covered = np.zeros(_CELLS[::-1], np.uint8)
    for view in fit.views:
        outline = cv2.convexHull(
            ((view.corners / (fit.lens.width, fit.lens.height) * _CELLS - 0.5) * 16).astype(np.int32)
        )
        cv2.fillConvexPoly(covered, outline, 1, shift=4)
    return covered > 0


def draw_coverage(fit: LensFit) -> Array:
    """(H, W, 3) uint8 BGR: the image plane, above a bar for each picture's error."""
    scale = _WIDTH / max(fit.lens.width, fit.lens.height)
    size, covered = (round(fit.lens.width * scale), round(fit.lens.height * scale)), covered_cells(fit)
    plane = cv2.resize(
        np.where(covered[..., None], _PAPER, _BARE).astype(np.uint8), size, interpolation=cv2.INTER_NEAREST
    )
    for view, misses in zip(fit.views, fit.misses, strict=True):
        cv2.polylines(
            plane, [cv2.convexHull((view.corners * scale).astype(np.int32))], True, (190,) * 3, 1, cv2.LINE_AA
        )
        for corner, miss in zip(view.corners * scale, misses, strict=True):
            start, colour = corner.round().astype(int).tolist(), _colour(float(np.linalg.norm(miss)))
            end = (corner + miss.clip(-50, 50) * _MAGNIFIED).round().astype(int).tolist()
            cv2.line(plane, start, end, colour, 1, cv2.LINE_AA)
            cv2.circle(plane, start, 2, colour, -1, cv2.LINE_AA)
    cv2.rectangle(plane, (0, 0), (size[0] - 1, size[1] - 1), _INK)
    page = cv2.copyMakeBorder(plane, _HEADER, _FOOTER, 0, _WIDTH - size[0], cv2.BORDER_CONSTANT, value=_PAPER)
    totals = f"{len(fit.views)} pictures, error {fit.error_px:.2f} px RMS, {covered.mean():.0%} of the image covered"
    _write(page, f"{fit.lens.model}: {totals}", 10, 26, 0.7)
    legend = (
        f"Lines: each corner's error, x{_MAGNIFIED}, from blue (none) to red ({_WORST_PX:g} px). Pink: no board there."
    )
    _write(page, legend, 10, 52, 0.55)
    _draw_bars(page[-_FOOTER:], fit.view_errors_px)
    return np.asarray(page)


def _draw_bars(strip: Array, errors: Array) -> None:
    _write(strip, "Each picture's error in px, in the order listed", 10, 22, 0.55)
    step, floor = min((_WIDTH - 20) // len(errors), 60), _FOOTER - 6
    for index, error in enumerate(errors.tolist()):
        left, top = 10 + index * step, floor - round(74 * error / max(errors.max(), 1))
        cv2.rectangle(strip, (left, top), (left + step * 3 // 4, floor), _colour(error), -1)
        if step >= 40:
            _write(strip, f"{error:.2f}", left, top - 5, 0.45)


def _colour(error_px: float) -> tuple[int, int, int]:
    share = min(error_px / _WORST_PX, 1)
    return round(200 * (1 - share) + 20), round(110 * (1 - share) + 20), round(220 * share)


def _write(page: Array, text: str, x: int, y: int, size: float) -> None:
    cv2.putText(page, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, size, _INK, 1, cv2.LINE_AA)
