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


def open_source(source: str, rig: str = "", bag_topic: str = "", odometry_topic: str = "") -> Source:
    """`rig` is the path of a rig file, and the topics pick among a bag's cameras and its odometry."""
    topic = bag_topic or odometry_topic
    if is_live_device(source):
        if topic:
            raise InputError(source, f"is not a bag, so it has no topic {topic}")
        return LiveSource(source, rig)
    path = Path(source)
    if not os.path.exists(source):  # noqa: PTH110 (pathlib fails on long names)
        raise InputError(source or "SOURCE", "no such file or folder")
    if not (path.is_file() or path.is_dir()):
        raise InputError(source, "is a device or a pipe, but no V4L2 camera")
    kind = next((kind for kind in _KINDS if kind.accepts(path)), None)
    if kind is None:
        inner = (each for each in sorted(path.iterdir()) if each.is_dir() and os.access(each, os.R_OK))
        below = next((each for each in inner if BagSource.accepts(each) or ImageSource.accepts(each)), None)
        raise InputError(
            source, "this folder holds neither images nor a bag" + (f", but {below} does" if below else "")
        )
    if topic and kind is not BagSource:
        raise InputError(source, f"is not a bag, so it has no topic {topic}")
    opened = kind(path, Calibration(source, rig), bag_topic)
    opened.odometry_topic = odometry_topic
    return opened
