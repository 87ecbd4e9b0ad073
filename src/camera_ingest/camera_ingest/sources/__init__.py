"""One camera's frames, recorded or live. A new kind of file is one file here and one entry in `_KINDS`."""

import os
from pathlib import Path

from camera_ingest.sources.bag import BagSource
from camera_ingest.sources.images import ImageSource
from camera_ingest.sources.live import LiveSource
from camera_ingest.sources.source import Capture, Source
from camera_ingest.sources.video import VideoSource
from lanestack_core.calibration import Calibration
from lanestack_core.errors import InputError
from lanestack_core.source_kind import is_live_device

__all__ = ["Capture", "Source", "open_source"]

_KINDS: tuple[type[Source], ...] = (BagSource, ImageSource, VideoSource)


def open_source(source: str, rig: str = "", bag_topic: str = "") -> Source:
    """`rig` is the path of a rig file, and `bag_topic` picks one of a bag's cameras."""
    if is_live_device(source):
        if bag_topic:
            raise InputError(source, f"is not a bag, so it has no topic {bag_topic}")
        return LiveSource(source, rig)
    path = Path(source)
    if not os.path.exists(source):  # noqa: PTH110 (pathlib fails on long names)
        raise InputError(source or "SOURCE", "no such file or folder")
    if not (path.is_file() or path.is_dir()):
        raise InputError(source, "is a device or a pipe, but no V4L2 camera")
    kind = next((kind for kind in _KINDS if kind.accepts(path)), None)
    if kind is None:
        raise InputError(source, "this folder holds neither images nor a bag")
    if bag_topic and kind is not BagSource:
        raise InputError(source, f"is not a bag, so it has no topic {bag_topic}")
    return kind(path, Calibration(source, rig), bag_topic)
