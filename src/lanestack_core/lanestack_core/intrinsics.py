"""Matrices and coefficients as calibration tools write them. Each function raises ValueError with the cause."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from lanestack_core.lens import COEFFICIENT_COUNT, Lens, LensModel

_MODELS: dict[str, LensModel] = {
    **dict.fromkeys(("", "none", "pinhole", "plumbbob", "radtan", "radialtangential", "brownconrady"), "plumb_bob"),
    **dict.fromkeys(("rationalpolynomial", "rational"), "rational_polynomial"),
    **dict.fromkeys(
        ("equidistant", "equi", "fisheye", "kannalabrandt", "kannalabrandt4", "kannalabrandt8", "kb4"), "equidistant"
    ),
}
_MAX_SKEW = 0.005  # of the focal length


def pinhole_of(matrix: Sequence[float]) -> tuple[float, float, float, float]:
    """fx, fy, cx and cy of a 3×3 camera matrix or a 3×4 projection matrix, given row by row."""
    if len(matrix) not in (9, 12):
        raise ValueError(f"expected a 3×3 or 3×4 matrix, found {len(matrix)} numbers")
    columns = len(matrix) // 3
    (fx, skew, cx), (below, fy, cy), last = (matrix[row * columns :][:3] for row in range(3))
    if not (all(map(math.isfinite, matrix)) and fx > 0 and fy > 0):
        raise ValueError("has a value that is not finite, or a focal length that is not positive")
    if cx == cy == 0 and last[0] and last[1]:
        raise ValueError("is transposed, as MATLAB writes it: cx and cy belong in the last column")
    if max(abs(below), abs(last[0]), abs(last[1])) > 1e-6 or last[2] not in (0, 1):  # some drivers leave the 1 out
        raise ValueError("is no camera matrix, whose rows are fx 0 cx, 0 fy cy and 0 0 1")
    if abs(skew) > _MAX_SKEW * fx:
        raise ValueError(f"has a skew of {skew:g}, which is not supported")
    return fx, fy, cx, cy


def distortion_of(name: str, coefficients: Sequence[float]) -> tuple[LensModel, tuple[float, ...]]:
    """The model and exactly its coefficients, or none. Tools pad the list with zeros, or leave zeros off its end."""
    if not all(map(math.isfinite, coefficients)):
        raise ValueError("has a distortion coefficient that is not finite")
    model = _MODELS.get(re.sub(r"[\W_]", "", name.lower()))
    if model is None and any(coefficients):
        raise ValueError(f"has the unknown distortion model {name!r:.60}, not one of {', '.join(COEFFICIENT_COUNT)}")
    if model is None or not coefficients:
        return model or "plumb_bob", ()
    if model == "plumb_bob" and len(coefficients) in (8, 12, 14) and any(coefficients[5:]):
        model = "rational_polynomial"  # the same model with three more terms, and some drivers do not rename it
    count = COEFFICIENT_COUNT[model]
    if any(coefficients[8:]) and len(coefficients) in (12, 14):
        raise ValueError("has thin-prism or tilt coefficients, which are not supported")
    if any(coefficients[count:]) or (len(coefficients) < 4 and any(coefficients)):
        raise ValueError(f"has {len(coefficients)} distortion coefficients, but {model} has {count}")
    return model, (*coefficients, *[0.0] * count)[:count]


def windowed(lens: Lens, window: tuple[int, int, int, int], binning_x: int, binning_y: int) -> Lens:
    """As image_geometry reckons it. `window` is x, y, width and height before binning, and a binning of 0 is 1."""
    (x, y, width, height), across, down = map(int, window), max(int(binning_x), 1), max(int(binning_y), 1)
    lens = replace(lens, width=width // across, fx=lens.fx / across, cx=(lens.cx - x) / across)
    return replace(lens, height=height // down, fy=lens.fy / down, cy=(lens.cy - y) / down)


def is_rectified(image_topic: str) -> bool:
    """By the names that image_proc and drivers give, such as `image_rect_color` and `left/rect/image`."""
    return bool({"rect", "rectified", "undistorted"} & set(re.split("[/_]", image_topic.lower())))
