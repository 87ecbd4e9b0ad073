"""ROS 1 and ROS 2 bags, streamed, with their calibration and odometry."""

from collections import deque
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from camera_ingest.sources.bag_odometry import BagOdometry
from camera_ingest.sources.bag_topics import (
    camera_info_of_the_same_frame,
    choose_camera_info_topic,
    choose_image_topic,
    transform_topics,
)
from camera_ingest.sources.bag_video import MessageDecoder, video_codec
from camera_ingest.sources.images import ImageSource
from camera_ingest.sources.source import Capture, Source
from lanestack_core.bags import BagFile, is_bag
from lanestack_core.frame import Frame
from lanestack_core.graph import SHARED_TOPICS
from lanestack_core.ros import Message
from lanestack_core.ros.camera_info import use_camera_info
from lanestack_core.ros.geometry import add_static_tf, read_frame_id, read_time
from lanestack_core.ros.images import UnreadableImageError, read_image
from lanestack_core.transform_tree import BASE_LINK, optical_frame

_HELD_NS = 500_000_000  # an image waits so long, in the bag's time, for the odometry around it
_MAX_HELD_BYTES = 2**27
_MAX_HELD_IMAGES = 256


class BagSource(Source):
    @staticmethod
    def accepts(path: Path) -> bool:
        """A folder of images often has the ROS 1 bag beside them that they were taken from."""
        beside_images = path.is_dir() and any(path.glob("*.bag")) and ImageSource.accepts(path)
        return is_bag(path) and not beside_images

    def _read(self) -> Generator[Capture, None, None]:
        with ExitStack() as files:
            bag = BagFile(self.path, files)
            rig = self._calibration.rig
            wanted = self._topic or (rig.source if rig.source in bag.types else "")
            image = choose_image_topic(self.path, bag.types, wanted, rig.name, bag.silent)
            self.count, self._calibration.image_topic = bag.counts[image], image
            for _, _, message in bag.messages(transform_topics(bag.types, "tf_static")):
                add_static_tf(self._calibration.transforms, message)
            odometry = BagOdometry(self.path, bag.types, self.odometry_topic, self._calibration.transforms, self._warn)
            images = files.enter_context(closing(self._images(bag, image, odometry)))
            ours = SHARED_TOPICS["lanes"].type in bag.types.values()
            for frame, frame_id in self._frames(images):
                camera = self._calibration.camera(frame, "" if ours and self._was_assumed(frame_id) else frame_id)
                yield Capture(frame, camera, tuple(odometry.take_through(frame.stamp_ns)))

    def _images(self, bag: BagFile, image: str, odometry: BagOdometry) -> Generator[tuple[int, Message], None, None]:
        """Each with its stamp, once the `camera_info` and the odometry around it have been taken in."""
        info = choose_camera_info_topic(bag.types, image) or camera_info_of_the_same_frame(bag, image)
        if first_info := bag.first(info):  # some drivers send it once, or once a second
            self._use_info(first_info)
        held: deque[tuple[int, Message]] = deque()
        held_bytes, damaged = 0, bag.damaged[image]

        def release(before_ns: int) -> Iterator[tuple[int, Message]]:
            nonlocal held_bytes, damaged
            self.unreadable, damaged = self.unreadable + bag.damaged[image] - damaged, bag.damaged[image]
            self._warn(*bag.warnings)
            while held and (held[0][0] < before_ns or held_bytes > _MAX_HELD_BYTES or len(held) > _MAX_HELD_IMAGES):
                logged_ns, message = held.popleft()
                held_bytes -= len(message.data)
                stamp_ns = read_time(message.header.stamp) or logged_ns  # some drivers leave the stamp at zero
                odometry.check_clock(logged_ns - stamp_ns)
                yield stamp_ns, message

        with closing(bag.messages([image, info, odometry.topic])) as messages:
            for topic, logged_ns, message in messages:
                yield from release(logged_ns - _HELD_NS)
                if topic == image:
                    held.append((logged_ns, message))
                    held_bytes += len(message.data)
                elif topic == info:
                    self._use_info(message)
                else:
                    odometry.add(message, logged_ns)
        yield from release(2**64)

    def _frames(self, images: Iterator[tuple[int, Message]]) -> Iterator[tuple[Frame, str]]:
        video, frame_id = None, ""
        for stamp_ns, message in images:
            frame_id = read_frame_id(message.header.frame_id)
            try:
                self._check_stamp(stamp_ns)
                if codec := video_codec(message):
                    video = video or MessageDecoder(codec, self._leave_out)
                    yield from ((frame, frame_id) for frame in video.decode(stamp_ns, bytes(message.data)))
                else:
                    frame = self._calibration.restore(read_image(message, self._depth))
                    yield replace(frame, stamp_ns=stamp_ns), frame_id
            except UnreadableImageError as error:
                self._leave_out(str(error))
        yield from ((frame, frame_id) for frame in (video.finish() if video else ()))

    def _use_info(self, message: Message) -> None:
        use_camera_info(self._calibration, message, str(self.path))

    def _was_assumed(self, frame_id: str) -> bool:
        """A run that assumed its mount records none on /tf_static, and so has lost nothing."""
        ours = frame_id == optical_frame(self._calibration.rig.name)
        return ours and self._calibration.transforms.lookup(BASE_LINK, frame_id) is None
