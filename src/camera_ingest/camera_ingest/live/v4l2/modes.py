"""The formats, sizes and rates that a device offers."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from camera_ingest.live.pixel_formats import PIXEL_FORMATS
from camera_ingest.live.v4l2 import abi
from camera_ingest.live.v4l2.device import Device
from camera_ingest.live.v4l2.tegra import is_tegra

Size = tuple[int, int]


@dataclass(frozen=True)
class Mode:
    """`rates_hz` are spans from slowest to fastest, and none where the driver does not tell.

    `other_sizes` puts into words the span of sizes from which this one was picked.
    """

    code: str
    size: Size
    rates_hz: tuple[tuple[float, float], ...]
    other_sizes: str = ""

    def nearest_rate_hz(self, wanted_hz: float) -> float:
        rates = (min(max(wanted_hz, slowest), fastest) for slowest, fastest in self.rates_hz)
        return min(rates, key=lambda rate: (abs(rate - wanted_hz), -rate), default=wanted_hz)

    def __str__(self) -> str:
        size = self.other_sizes or "{}×{}".format(*self.size)
        return size + (f" at {max(fastest for _, fastest in self.rates_hz):.4g} Hz" if self.rates_hz else "")


def offered_modes(device: Device, wanted: Size | None = None) -> list[Mode]:
    """Of a span of sizes, the `wanted` one if it lies within, or else the one nearest to the present setting."""
    present = present_format(device)[1]
    modes = []
    for entry in device.entries(abi.VIDIOC_ENUM_FMT, abi.fmtdesc, type=device.buffer_type):
        for size, others in _sizes(device, entry.pixelformat, wanted, present):
            rates = tuple(_rates(device, entry.pixelformat, size))
            modes.append(Mode(abi.fourcc_name(entry.pixelformat), size, rates, others))
    return modes


def present_format(device: Device) -> tuple[str, Size]:
    picture = device.picture_format(device.call(abi.VIDIOC_G_FMT, abi.format_(type=device.buffer_type)))
    return abi.fourcc_name(picture.pixelformat), (picture.width, picture.height)


def describe(modes: list[Mode]) -> list[str]:
    """The readable formats, each size at its fastest rate. Formats with the same sizes share a line."""
    codes_by_sizes: dict[str, list[str]] = {}
    for code, group in groupby(modes, lambda mode: mode.code):
        if code in PIXEL_FORMATS:
            codes_by_sizes.setdefault(", ".join(dict.fromkeys(map(str, group))), []).append(code)
    return [f"{' '.join(codes)} {sizes}" for sizes, codes in codes_by_sizes.items()]


def _sizes(device: Device, pixel_format: int, wanted: Size | None, present: Size) -> Iterator[tuple[Size, str]]:
    entries = list(device.entries(abi.VIDIOC_ENUM_FRAMESIZES, abi.frmsizeenum, pixel_format=pixel_format))
    if not entries:
        yield wanted or present, "{}×{} and perhaps others".format(*present)
    for entry in entries:
        if entry.type == abi.FRMSIZE_TYPE_DISCRETE:
            yield (entry.discrete.width, entry.discrete.height), ""
        else:
            span, (width, height) = entry.stepwise, wanted or present
            size = (min(max(width, span.min_width), span.max_width), min(max(height, span.min_height), span.max_height))
            yield size, f"{span.min_width}×{span.min_height} to {span.max_width}×{span.max_height}"


def _rates(device: Device, pixel_format: int, size: Size) -> Iterator[tuple[float, float]]:
    fields = {"pixel_format": pixel_format, "width": size[0], "height": size[1]}
    for entry in device.entries(abi.VIDIOC_ENUM_FRAMEINTERVALS, abi.frmivalenum, **fields):
        if entry.type != abi.FRMIVAL_TYPE_DISCRETE:
            yield rate_hz(entry.stepwise.max), rate_hz(entry.stepwise.min)
        elif fastest := rate_hz(entry.discrete):
            yield 0 if is_tegra(device) else fastest, fastest  # a Jetson lists only each mode's limit


def rate_hz(interval: Any) -> float:
    """0 for a `v4l2_fract` that is not filled in."""
    return float(interval.denominator / interval.numerator) if interval.numerator else 0.0
