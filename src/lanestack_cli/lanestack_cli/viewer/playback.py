"""What a recording holds, in the order of time. Nothing here needs Rerun."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path

from camera_ingest.sources import Capture, open_source
from lanestack_cli.job import DRIVE, FRAMES
from lanestack_core.bags import BagFile, is_bag
from lanestack_core.detections import DetectionSet
from lanestack_core.errors import InputError
from lanestack_core.graph import SHARED_TOPICS, image_topic
from lanestack_core.lanes import LaneSet
from lanestack_core.ros import Message
from lanestack_core.ros.detections import read_detections
from lanestack_core.ros.lanes import read_lanes
from lanestack_core.ros.scene import read_scene
from lanestack_core.ros.trajectory import read_trajectory
from lanestack_core.scene import Scene
from lanestack_core.timeline import Timeline
from lanestack_core.trajectory import Trajectory


@dataclass(frozen=True, eq=False)
class Picture:
    camera_name: str
    capture: Capture


Result = LaneSet | DetectionSet | Scene | Trajectory

_READERS: dict[str, Callable[[Message], Result | None]] = {
    "lanes": read_lanes,
    "detections": read_detections,
    "scene": read_scene,
    "trajectory": read_trajectory,
}


class Playback:
    """`path` is a run's output folder or a bag. `cameras` are the image topics by name, and `frames` is the count."""

    def __init__(self, path: Path, rig: str, files: ExitStack) -> None:
        self._path, self._rig, self._files = _bag_in(path), rig, files
        self._bag = BagFile(self._path, files)
        types = self._bag.types
        self._roles = {
            each.name: role for role in _READERS if types.get((each := SHARED_TOPICS[role]).name) == each.type
        }
        if (scene := SHARED_TOPICS["scene"].name) not in self._roles:
            raise InputError(path, f"has no {scene}: view what `lanestack run` writes for it")
        self.frames = self._bag.counts[scene]
        names = {topic: topic.removeprefix("/camera/").partition("/")[0] for topic in sorted(types)}
        self.cameras = {
            name: topic for topic, name in names.items() if topic.removesuffix("/compressed") == image_topic(name)
        }

    @property
    def warnings(self) -> list[str]:
        return self._bag.warnings

    def __iter__(self) -> Iterator[tuple[int, Picture | Result]]:
        """Each with its time in nanoseconds, which is its stamp until the stamps go back."""
        pictures = (self._pictures(name, topic) for name, topic in self.cameras.items())
        return heapq.merge(self._results(), *pictures, key=itemgetter(0))

    def _pictures(self, name: str, topic: str) -> Iterator[tuple[int, Picture]]:
        timeline = Timeline()
        for capture in self._files.enter_context(closing(open_source(str(self._path), self._rig, topic).captures())):
            yield timeline.advance(capture.frame.stamp_ns), Picture(name, capture)

    def _results(self) -> Iterator[tuple[int, Result]]:
        timeline = Timeline()
        for topic, _, message in self._files.enter_context(closing(self._bag.messages(list(self._roles)))):
            try:
                result = _READERS[self._roles[topic]](message)
            except (ValueError, IndexError) as error:
                raise InputError(self._path, f"a message on {topic} makes no sense: {error}") from error
            if isinstance(result, Scene):
                timeline.advance(result.stamp_ns)
            if result:
                yield result.stamp_ns + timeline.offset_ns, result


def _bag_in(path: Path) -> Path:
    if not path.exists():
        raise InputError(path, "no such file or folder")
    if (path / DRIVE).is_dir():
        return path / DRIVE
    if (path / FRAMES).exists():
        raise InputError(path, f"has no {DRIVE}/: run with --record")
    if not is_bag(path):
        raise InputError(path, "is neither the output folder of a run nor a bag")
    return path
