"""ROS 1 and ROS 2 bags, streamed, with their calibration and odometry."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from camera_ingest.sources.bag_file import BagFile, is_bag
from camera_ingest.sources.bag_topics import choose_camera_info_topic, choose_image_topic, odometry_topics
from camera_ingest.sources.source import Capture, Source
from lanestack_core.errors import InputError
from lanestack_core.graph import SHARED_TOPICS
from lanestack_core.odometry import Odometry
from lanestack_core.ros import Message
from lanestack_core.ros.camera_info import read_camera_info
from lanestack_core.ros.geometry import add_static_tf, read_frame_id, read_tf
from lanestack_core.ros.images import UnreadableImageError, read_image
from lanestack_core.ros.odometry import TfOdometry, read_odometry

_HELD_NS = 500_000_000  # an image waits so long, in the bag's time, for the odometry and camera_info around it
_MAX_ODOMETRY_LEAD_NS = 1_000_000_000  # a sample further ahead is from before the stamps went back


class BagSource(Source):
    @staticmethod
    def accepts(path: Path) -> bool:
        return is_bag(path)

    def _read(self) -> Generator[Capture, None, None]:
        try:
            with ExitStack() as files:
                yield from self._captures(BagFile(self.path, files))
        except InputError:
            raise
        except Exception as error:  # a damaged bag raises the errors of rosbags, SQLite, zstd, struct and more
            raise InputError(self.path, f"not a readable bag: {error}") from error

    def _captures(self, bag: BagFile) -> Iterator[Capture]:
        image = choose_image_topic(self.path, bag.types, self._topic, self._calibration.rig.name)
        info, motion = choose_camera_info_topic(bag.types, image), self._odometry_topic(bag.types)
        self.count = bag.counts[image]
        for _, _, message in bag.messages({SHARED_TOPICS["tf_static"].name}):
            add_static_tf(self._calibration.transforms, message)

        held: deque[tuple[int, Message]] = deque()
        odometry = _OdometryQueue()
        from_tf = TfOdometry(self._calibration.transforms)
        for topic, logged_ns, message in bag.messages({image, info, motion}):
            while held and held[0][0] < logged_ns - _HELD_NS:
                yield from self._capture(*held.popleft(), odometry)
            if topic == image:
                held.append((logged_ns, message))
            elif topic == info:
                self._calibration.published_lens = read_camera_info(message, str(self.path))
            elif topic == SHARED_TOPICS["tf"].name:
                odometry.samples.extend(filter(None, (from_tf.add(*transform) for transform in read_tf(message))))
            elif sample := read_odometry(message, self._calibration.transforms):
                odometry.samples.append(replace(sample, stamp_ns=sample.stamp_ns or logged_ns))
        for logged_ns, message in held:
            yield from self._capture(logged_ns, message, odometry)

    def _odometry_topic(self, types: dict[str, str]) -> str:
        found = odometry_topics(types)
        if len(found) > 1:
            self._warnings.append(f"the odometry on {', '.join(found)} is not used, as none of them is /odom")
        return found[0] if len(found) == 1 else SHARED_TOPICS["tf"].name

    def _capture(self, logged_ns: int, message: Message, odometry: "_OdometryQueue") -> Iterator[Capture]:
        try:
            frame = self._calibration.restore(read_image(message))
        except UnreadableImageError as error:
            self._leave_out(str(error))
            return
        frame = replace(frame, stamp_ns=frame.stamp_ns or logged_ns)  # some drivers leave the stamp at zero
        camera = self._calibration.camera(frame, read_frame_id(message.header.frame_id))
        yield Capture(frame, camera, tuple(odometry.take_through(frame.stamp_ns)))


class _OdometryQueue:
    def __init__(self) -> None:
        self.samples: deque[Odometry] = deque()
        self._given_ns = -1

    def take_through(self, stamp_ns: int) -> Iterator[Odometry]:
        while self.samples and not stamp_ns <= self._given_ns <= stamp_ns + _MAX_ODOMETRY_LEAD_NS:
            self._given_ns = self.samples[0].stamp_ns
            yield self.samples.popleft()
