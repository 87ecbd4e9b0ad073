"""A recorded drive: a bag, a video or a folder of images, with the IMU and odometry that it holds."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

import numpy as np

from camera_ingest.sources import Capture, Source, open_source
from camera_ingest.sources.bag import BagSource
from camera_ingest.sources.bag_odometry import BagOdometry
from camera_ingest.sources.bag_topics import choose_image_topic, transform_topics
from lanestack_core.bags import BagFile
from lanestack_core.calibration import Calibration
from lanestack_core.errors import InputError
from lanestack_core.graph import SHARED_TOPICS, image_topic
from lanestack_core.imu import Imu
from lanestack_core.limits import MAX_STAMP_NS
from lanestack_core.odometry import Odometry
from lanestack_core.odometry_buffer import is_finite
from lanestack_core.rig import load_rig
from lanestack_core.ros.geometry import add_static_tf, read_frame_id
from lanestack_core.ros.imu import read_imu
from lanestack_core.source_kind import is_live_device
from lanestack_core.transform_tree import BASE_LINK, TransformTree

_Sample = TypeVar("_Sample", Imu, Odometry)


class Drive:
    """It holds no open file, so it can be sent to another process, and each method reads the recording afresh.

    `rig`, `topic` and `odometry_topic` are as for `lanestack run`. `cameras` are names, with the front one first. The
    others are a bag's `/camera/<name>/image_raw`, and the topics that the rig's cameras give as their source.
    `warnings` grow as the recording is read.
    """

    def __init__(self, source: str | Path, rig: str = "", topic: str = "", odometry_topic: str = "") -> None:
        if is_live_device(str(source)):
            raise InputError(source, "is a camera, and no recording: record it with `lanestack run` first")
        self.path, self._odometry_topic = Path(source).absolute(), odometry_topic
        self._rig = str(Path(rig).absolute()) if rig else ""
        self._is_bag = isinstance(open_source(str(source), rig, topic, odometry_topic), BagSource)
        self._topics = self._camera_topics(topic)
        self.warnings: list[str] = []

    @property
    def name(self) -> str:
        """Its file's or folder's. The `drive/` that `lanestack run` writes takes the name of the folder above."""
        path = self.path.resolve()
        return (path.parent.name if path.name == "drive" else path.name if path.is_dir() else path.stem) or "drive"

    @property
    def cameras(self) -> tuple[str, ...]:
        return tuple(self._topics)

    def captures(self, camera: str = "") -> Generator[Capture, None, None]:
        """One camera's frames, by default the front one's. Those whose stamps do not rise are left out."""
        name, last_ns = camera or self.cameras[0], -1
        source = self._open(name)
        with closing(source.captures()) as captures:
            for capture in captures:
                self._warn(*source.warnings)
                if capture.frame.stamp_ns <= last_ns:
                    self._warn("frames are left out where their stamps go back")
                    continue
                last_ns = capture.frame.stamp_ns
                named = capture.camera.name == name
                yield capture if named else replace(capture, camera=replace(capture.camera, name=name))
        self._warn(*source.warnings)

    def odometry(self) -> list[Odometry]:
        """By rising stamp. Empty if there is none."""
        if not self._is_bag:
            return []
        with ExitStack() as files:
            bag = BagFile(self.path, files)
            reader = BagOdometry(self.path, bag.types, self._odometry_topic, _static_transforms(bag), self._warn)
            samples: list[Odometry] = []
            for _, logged_ns, message in bag.messages([reader.topic]):
                reader.add(message, logged_ns)
                samples += filter(is_finite, reader.take_through(MAX_STAMP_NS))
        return _by_stamp(samples)

    def imu(self) -> list[Imu]:
        """By rising stamp, along the axes of `base_link`. Empty if there is none."""
        if not self._is_bag:
            return []
        with ExitStack() as files:
            bag, usual = BagFile(self.path, files), SHARED_TOPICS["imu"]
            found = sorted(name for name, kind in bag.types.items() if kind == usual.type)
            topic = usual.name if usual.name in found else next(iter(found), None)
            if (first := bag.first(topic)) is None:
                return []
            if len(found) > 1 and topic != usual.name:
                self._warn(f"several topics have an IMU, and {topic} is used")
            mount = _static_transforms(bag).lookup(BASE_LINK, read_frame_id(first.header.frame_id))
            turn = mount.rotation if mount else np.eye(3)
            samples = [read_imu(message) for _, _, message in bag.messages([topic])]
        finite = (each for each in samples if np.isfinite(each.angular_velocity_radps + each.acceleration_mps2).all())
        return _by_stamp([each.turned(turn) for each in finite])

    def _camera_topics(self, wanted: str) -> dict[str, str]:
        rig = load_rig(self._rig)
        if not self._is_bag:
            return {rig.front.name: ""}
        with ExitStack() as files:
            bag = BagFile(self.path, files)
        wanted = wanted or (rig.front.source if rig.front.source in bag.types else "")
        topics = {rig.front.name: choose_image_topic(self.path, bag.types, wanted, rig.front.name, bag.silent)}
        in_rig = [(camera.name, camera.source) for camera in rig.cameras]
        in_bag = [(name, image_topic(name)) for topic in sorted(bag.types) for name in topic.split("/")[2:3]]
        for name, topic in in_rig + in_bag:
            held = [each for each in (topic, f"{topic}/compressed") if bag.types.get(each, "").endswith("Image")]
            if held and name not in topics and not set(held) & set(topics.values()):
                topics[name] = held[0]
        return topics

    def _open(self, camera: str) -> Source:
        if camera == self.cameras[0]:
            return open_source(str(self.path), self._rig, self._topics[camera], self._odometry_topic)
        in_rig = any(each.name == camera for each in load_rig(self._rig).cameras)
        calibration = Calibration(str(self.path), self._rig if in_rig else "", camera)
        source = BagSource(self.path, calibration, self._topics[camera])
        source.odometry_topic = self._odometry_topic
        return source

    def _warn(self, *warnings: str) -> None:
        self.warnings += [warning for warning in warnings if warning not in self.warnings]


def _static_transforms(bag: BagFile) -> TransformTree:
    tree = TransformTree()
    for _, _, message in bag.messages(transform_topics(bag.types, "tf_static")):
        add_static_tf(tree, message)
    return tree


def _by_stamp(samples: list[_Sample]) -> list[_Sample]:
    return sorted({sample.stamp_ns: sample for sample in samples}.values(), key=attrgetter("stamp_ns"))
