"""A frame and its view, described for the kernels: `Shot` in `kernels/shot.cuh`."""

import numpy as np

from lane_perception.layout import INPUT_HEIGHT, INPUT_WIDTH
from lane_perception.model_card import NativeImage
from lane_perception.runtime.base import Shot
from lane_perception.runtime.preprocess import View
from lanestack_core.arrays import Array
from lanestack_core.raw import metered_cells, packed_shift

ABSENT, _BGR8, _NATIVE_BGR8 = range(3)
_BAYER = {0: 3, 12: 4, 10: 5}  # by packed bits

_PROJECTION = np.dtype(
    [
        ("ray_from_pixel", "f4", (3, 3)),
        ("intrinsics", "f4", 4),
        ("distortion", "f4", 8),
        ("valid_radius", "f4"),
        ("equidistant", "i4"),
    ]
)
SHOT = np.dtype(
    [
        *((address, "u8") for address in ("pinned", "pixels", "light_table")),
        *((number, "i4") for number in ("kind", "width", "height", "first_row", "row_bytes", "binning")),
        ("red_site", "i4"),
        ("packed_shift", "i4"),
        ("metered_cells", "i4", 3),
        ("gains", "f4", 3),
        ("to_frame", _PROJECTION),
    ],
    align=True,
)


def describe(shot: Shot) -> Array:
    """A `SHOT` record, without its addresses."""
    frame, raw, view = shot
    record = np.zeros((), SHOT)
    record["width"], record["height"], record["row_bytes"] = frame.width, frame.height, frame.pixels[0].nbytes
    record["to_frame"] = _projection(view)
    if isinstance(view, NativeImage):
        record["kind"], record["first_row"] = _NATIVE_BGR8, view.cut_rows
        return record
    record["binning"] = view.binning
    if frame.bayer_pattern is None:
        record["kind"], record["first_row"] = _BGR8, view.first_source_row
        return record
    cells = record["metered_cells"] = metered_cells(frame.width, frame.height)
    record["kind"], record["first_row"] = _BAYER[frame.packed_bits], min(view.first_source_row, cells[0])
    record["red_site"], record["packed_shift"] = frame.bayer_pattern.index("r"), packed_shift(frame, raw)
    return record


def _projection(view: View) -> tuple[object, ...]:
    if isinstance(view, NativeImage):
        scales = view.width / (INPUT_WIDTH - 1), (view.height - view.cut_rows) / INPUT_HEIGHT
        return np.eye(3), (*scales, 0, view.cut_rows), 0, np.inf, False
    own, source = view.lens, view.source_lens
    pixel_from_ray = np.array([[own.fx, 0, own.cx], [0, own.fy, own.cy], [0, 0, 1]])
    ray_from_pixel = view.source_from_virtual @ np.linalg.inv(pixel_from_ray)
    intrinsics = source.fx, source.fy, source.cx, source.cy
    return ray_from_pixel, intrinsics, source.coefficients(8), source.valid_radius, source.model == "equidistant"
