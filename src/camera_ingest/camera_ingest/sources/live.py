"""The front camera, from a V4L2 device or a GStreamer pipeline."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from camera_ingest.live import LiveCameras
from camera_ingest.sources.source import Capture, Source
from lanestack_core.calibration import Calibration
from lanestack_core.source_kind import is_live_device

_POLL_S = 0.1


class LiveSource(Source):
    """Gives the newest frame each time, as a copy that may be kept. It waits through the camera's failures."""

    def __init__(self, source: str, rig: str) -> None:
        super().__init__(Path(source), Calibration(source, rig), "")
        self._source, self._rig = source, rig

    @staticmethod
    def accepts(path: Path) -> bool:
        return is_live_device(str(path))

    def _read(self) -> Generator[Capture, None, None]:
        with closing(LiveCameras(self._source, self._rig, front_only=True)) as cameras:
            while True:
                frames = cameras.read(_POLL_S)
                (counts,) = cameras.counts.values()
                self.unreadable = counts["unreadable"]
                self._warnings = cameras.problems + cameras.warnings
                for _, frame, raw in frames:
                    self._calibration.raw = raw
                    yield Capture(replace(frame, pixels=frame.pixels.copy()), self._calibration.camera(frame))
