"""Frames as odometry and mapping read them: grey, of moderate size, and blind to the exposure."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from data_engine.drive import Drive
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.pose import Pose
from lanestack_core.raw import GAMMA, demosaic

_MOST_PIXELS = 500_000
_DARKEST = 0.03  # of the road's mean light: below it there is mostly noise
_NEAREST_NS = 60_000_000
_LIGHT = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)


@dataclass(frozen=True, eq=False)
class View:
    """`source` is the camera that took the frame, and `camera` that of `grey`."""

    frame: Frame
    source: Camera

    @cached_property
    def camera(self) -> Camera:
        lens = self.source.lens
        shrink = min((_MOST_PIXELS / (lens.width * lens.height)) ** 0.5, 1)
        width, height = max(round(lens.width * shrink), 1), max(round(lens.height * shrink), 1)
        x, y = width / lens.width, height / lens.height
        lens = replace(lens, width=width, fx=lens.fx * x, cx=(lens.cx + 0.5) * x - 0.5)
        return replace(self.source, lens=replace(lens, height=height, fy=lens.fy * y, cy=(lens.cy + 0.5) * y - 0.5))

    @cached_property
    def grey(self) -> Array:
        """(H, W) float32 logarithms of light, so that a change of exposure only adds a constant."""
        light: Array
        if self.frame.bayer_pattern:
            light = cv2.cvtColor(demosaic(self.frame, self.source.raw), cv2.COLOR_BGR2GRAY).astype(np.float32)
        else:
            light = cv2.LUT(cv2.cvtColor(self.frame.pixels, cv2.COLOR_BGR2GRAY), _LIGHT)
        light = cv2.resize(light, (self.camera.lens.width, self.camera.lens.height), interpolation=cv2.INTER_AREA)
        return np.asarray(np.log(light / np.float32(light[len(light) // 2 :].mean() + 1e-6) + np.float32(_DARKEST)))


def views(drive: Drive, camera: str, mount: Pose | None = None) -> Iterator[View]:
    """`mount` replaces the camera's own."""
    lens = None
    for capture in drive.captures(camera):
        own, lens = capture.camera, lens or capture.camera.lens
        if (own.lens.width, own.lens.height) != (lens.width, lens.height):
            raise InputError(drive.path, f"the pictures of the camera {camera} change their size: cut it there")
        yield View(capture.frame, replace(own, base_from_camera=mount) if mount else own)


def views_at(drive: Drive, camera: str, mount: Pose | None, stamps_ns: Array) -> Iterator[tuple[int, View]]:
    """The view nearest to each of the rising stamps, with that stamp's index, where one is near."""
    best: tuple[int, int, View] | None = None
    for view in views(drive, camera, mount):
        after = int(stamps_ns.searchsorted(view.frame.stamp_ns))
        around = range(max(after - 1, 0), min(after + 1, len(stamps_ns)))
        apart_ns, index = min((abs(int(stamps_ns[each]) - view.frame.stamp_ns), each) for each in around)
        if best and best[0] != index:
            yield best[0], best[2]
            best = None
        if apart_ns <= (best[1] if best else _NEAREST_NS):
            best = index, apart_ns, view
    if best:
        yield best[0], best[2]
