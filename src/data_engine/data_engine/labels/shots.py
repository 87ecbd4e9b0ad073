"""The frames of a drive that get labels: the front camera's at a set rate, and the other cameras' nearest ones."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from camera_ingest.sources import Capture
from data_engine.drive import Drive

_JITTER = 0.9  # of the period: a frame that is a little early still counts
_TOGETHER_NS = 100_000_000


def choose_captures(drive: Drive, rate_hz: float) -> Iterator[tuple[int, Capture]]:
    """With the number of their instant. Camera by camera, so that only two frames are held at a time."""
    stamps_ns: list[int] = []
    for capture in drive.captures():
        if not stamps_ns or (capture.frame.stamp_ns - stamps_ns[-1]) * 1e-9 * rate_hz >= _JITTER:
            stamps_ns.append(capture.frame.stamp_ns)
            yield len(stamps_ns) - 1, capture
    instants_ns = np.array(stamps_ns)
    middles_ns = instants_ns[:-1] + np.diff(instants_ns) // 2
    for name in drive.cameras[1:] if stamps_ns else ():
        for instant, near in groupby(
            drive.captures(name), lambda each: int(middles_ns.searchsorted(each.frame.stamp_ns))
        ):
            capture = min(near, key=lambda each: abs(each.frame.stamp_ns - stamps_ns[instant]))
            if capture.camera.mount_assumed or capture.camera.lens_assumed:
                drive.warnings.append(f"camera {name} gets no labels, as its lens or its mount is not known")
                break
            if abs(capture.frame.stamp_ns - stamps_ns[instant]) <= _TOGETHER_NS:
                yield instant, capture
