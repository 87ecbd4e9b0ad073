"""A bag's odometry, handed out with the frames that it lies around."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from camera_ingest.sources.bag_topics import odometry_topics, transform_topics
from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_STAMP_NS
from lanestack_core.odometry import Odometry
from lanestack_core.ros import Message
from lanestack_core.ros.geometry import read_frame_id, read_tf
from lanestack_core.ros.odometry import OdometryReader, TfOdometry
from lanestack_core.transform_tree import BASE_LINK, TransformTree

_MAX_LEAD_NS = 1_000_000_000  # a sample further ahead is from before the stamps went back
_OTHER_CLOCK_NS = 60 * 10**9
_MAX_WAITING = 4096  # where the camera is silent, or its clock stands still


class BagOdometry:
    """`topic` is the one to read: of odometry, or else of transforms."""

    def __init__(
        self, bag: Path, types: Mapping[str, str], wanted: str, tree: TransformTree, warn: Callable[[str], None]
    ) -> None:
        found = odometry_topics(types, wanted)
        if wanted and [name.strip("/") for name in found] != [wanted.strip("/")]:
            raise InputError(bag, f"has no odometry on {wanted}; it has it on {', '.join(found) or 'no topic'}")
        if len(found) > 1:
            warn(f"several topics have odometry, so none is used: pass --odom-topic with one of {', '.join(found)}")
        self.topic = next(iter(found if len(found) == 1 else transform_topics(types, "tf")), None)
        self._tree, self._warn = tree, warn
        self._reader, self._from_tf = OdometryReader(tree), TfOdometry(tree)
        self._samples: deque[Odometry] = deque(maxlen=_MAX_WAITING)
        self._given_ns = -1
        self._child: str | None = None
        self._delay_ns: int | None = None

    def add(self, message: Message, logged_ns: int) -> None:
        if hasattr(message, "transforms"):
            moves = [transform for transform in read_tf(message) if 0 <= transform[0] < MAX_STAMP_NS]
            self._samples.extend(filter(None, (self._from_tf.add(*transform) for transform in moves)))
            return
        if self._child is None:
            self._child = read_frame_id(message.child_frame_id)
            if self._child and not self._child.startswith("base") and not self._tree.lookup(BASE_LINK, self._child):
                self._warn(f"no static transform joins {self._child!r:.80} to {BASE_LINK}: its odometry is the car's")
        if (sample := self._reader.read(message, logged_ns)) and 0 <= sample.stamp_ns < MAX_STAMP_NS:
            self._samples.append(sample)
            self._delay_ns = logged_ns - sample.stamp_ns

    def check_clock(self, image_delay_ns: int) -> None:
        """A delay is from a stamp to its logging. Two drivers on different clocks are common, and hard to see."""
        if self._delay_ns is not None and abs(self._delay_ns - image_delay_ns) > _OTHER_CLOCK_NS:
            self._warn(f"the stamps on {self.topic} and the images' are of different clocks, so they cannot be matched")

    def take_through(self, stamp_ns: int) -> Iterator[Odometry]:
        while self._samples and not stamp_ns <= self._given_ns <= stamp_ns + _MAX_LEAD_NS:
            self._given_ns = self._samples[0].stamp_ns
            yield self._samples.popleft()
