"""From shots and events to clips: the seconds before the first event, and on until some after the last."""

from itertools import count
from pathlib import Path

from data_engine.mining.buffer import Shot, ShotBuffer
from data_engine.mining.clip import Clip, Event
from data_engine.mining.clip_writer import ClipWriter
from data_engine.mining.settings import MiningSettings
from lanestack_core.arrays import Array


class Cutter:
    """Clips go into `folder`, named `<source>-<number>`. `lost` counts the frames that the disk was too slow for."""

    def __init__(self, folder: Path, source: str, settings: MiningSettings, patient: bool) -> None:
        self.clips = self.lost = 0
        self.buffer = ShotBuffer(settings.before_s, settings.buffer_mib * 2**20)
        self.writer = ClipWriter(folder, settings.buffer_mib * 2**20, patient)
        self._source, self._settings = source, settings
        self._names = (name for number in count(1) if not (folder / (name := f"{source}-{number:04}")).exists())
        self._clip: Clip | None = None

    def add(self, shot: Shot) -> None:
        if self._clip and not self._lasts_until(self._clip, shot.frame.stamp_ns):
            self._end()
        if self._clip:
            self._write(self._clip, shot)
        else:
            self.buffer.add(shot)

    def mark(self, event: Event, picture_bgr: Array) -> None:
        """For the shot that was added last."""
        if self._clip:
            self._clip.events.append(event)
            return
        shots = self.buffer.take()
        span = {"start_ns": shots[0].frame.stamp_ns, "end_ns": event.stamp_ns}
        self._clip = Clip.model_validate({"name": next(self._names), "source": self._source, "events": [event]} | span)
        self.writer.begin(self._clip, shots[0].camera.name, picture_bgr)
        self.clips += 1
        for shot in shots:
            self._write(self._clip, shot)

    def cut(self) -> None:
        """What follows does not belong with what came before."""
        self._end()
        self.buffer.take()

    def close(self) -> None:
        self._end()
        self.writer.close()

    def _lasts_until(self, clip: Clip, stamp_ns: int) -> bool:
        since_first_s, since_last_s = ((stamp_ns - clip.events[index].stamp_ns) / 1e9 for index in (0, -1))
        return since_first_s <= self._settings.longest_s and since_last_s <= self._settings.after_s

    def _write(self, clip: Clip, shot: Shot) -> None:
        if self.writer.add(shot):
            clip.frames, clip.end_ns = clip.frames + 1, shot.frame.stamp_ns
        else:
            self.lost += 1

    def _end(self) -> None:
        if self._clip:
            self.writer.end(self._clip)
        self._clip = None
