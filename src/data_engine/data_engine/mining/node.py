"""The miner: it watches the running stack, and saves the seconds around each trigger. It publishes no result."""

import time
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path

from pydantic import Field

from data_engine.mining.clip_folder import ClipFolder
from data_engine.mining.settings import MiningSettings
from data_engine.mining.stage import MiningStage
from lane_perception.detector.turns import give_way
from lanestack_core.calibration import Calibration
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingError
from lanestack_core.graph import MINER
from lanestack_core.ros import Message
from lanestack_core.ros.frame_reader import FrameReader, stamp_of
from lanestack_core.ros.geometry import add_static_tf, read_frame_id
from lanestack_core.ros.images import UnreadableImageError
from lanestack_core.ros.imu import read_imu
from lanestack_core.ros.lanes import read_lanes
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.odometry import OdometryReader
from lanestack_core.ros.parameters import FrameReaderSettings
from lanestack_core.ros.trajectory import read_trajectory
from lanestack_core.transform_tree import BASE_LINK, TransformTree

_AWAITING_LANES = 24  # frames: two thirds of a second at 36 Hz
_DISK_PERIOD_S = 2.0


class Settings(MiningSettings, FrameReaderSettings):
    folder: str = Field(default="out/clips", description="Where clips go")
    disk_mib: float = Field(default=20480.0, gt=0, description="No clip begins while the folder holds this much")
    rig: str = Field(default="", description="Rig file")


class MinerNode(StackNode[Settings]):
    """Nobody waits for it, and it takes only the cores that the other nodes leave."""

    def __init__(self) -> None:
        super().__init__(MINER, Settings)
        give_way()
        self._folder = ClipFolder(Path(self.settings.folder), self.settings.disk_mib)
        name, seen = time.strftime("%Y-%m-%d_%H-%M-%S"), self._folder.events()
        self._stage = MiningStage(self.settings, self._folder.path, name, patient=False, seen=seen)
        self._frames: deque[tuple[int, Frame | Message]] = deque(maxlen=_AWAITING_LANES)
        self._tree = TransformTree()
        self._odometry = OdometryReader(self._tree)
        topic = self.subscribe(self.settings.carrier, self._on_frame)
        self._reader = FrameReader(Calibration(topic, self.settings.rig))
        self.subscribe("tf_static", partial(add_static_tf, self._tree))
        self.subscribe("odometry", self._on_odometry)
        self.subscribe("imu", self._on_imu, from_anyone=True)
        self.subscribe("trajectory", lambda message: self._stage.add_plan(read_trajectory(message)))
        self.drive_by("lanes", self._on_lanes, lambda lanes: stamp_of(lanes) in dict(self._frames))
        self.every(_DISK_PERIOD_S, self._check_disk)
        self._check_disk()

    def figures(self) -> dict[str, float]:
        cutter = self._stage.cutter
        own = {"clips": cutter.clips, "lost": cutter.lost, "buffer_mib": round(cutter.buffer.size_bytes / 2**20, 1)}
        return {**super().figures(), **self._stage.counts, **own}

    def close(self) -> None:
        self._stage.close()
        super().close()

    def _on_frame(self, message: Message) -> None:
        """A frame leaves its ring at once. A driver's is decoded only if it is needed."""
        if frame := self._read(message) if self.settings.ring else message:
            self._frames.append((stamp_of(message), frame))

    def _read(self, message: Message) -> Frame | None:
        with suppress(UnreadableImageError, RingError):  # the lane node reports it
            if (kept := self._reader.read(message).copy()).intact():
                return kept.frame
        return None

    def _on_lanes(self, message: Message) -> None:
        if self._stage.is_due(now_ns := stamp_of(message)):
            lanes, held = read_lanes(message), dict(self._frames)
            for stamp_ns in [*self._stage.passed_over(held, now_ns), now_ns]:
                frame = held[stamp_ns] if self.settings.ring else self._read(held[stamp_ns])
                if frame and stamp_ns == now_ns:
                    self._stage.process(frame, lanes)
                elif frame:
                    self._stage.keep(frame, lanes.camera)

    def _on_odometry(self, message: Message) -> None:
        if sample := self._odometry.read(message):
            self._stage.add_odometry(sample)

    def _on_imu(self, message: Message) -> None:
        mount = self._tree.lookup(BASE_LINK, read_frame_id(message.header.frame_id))
        self._stage.add_imu(read_imu(message).turned(mount.rotation) if mount else read_imu(message))

    def _check_disk(self) -> None:
        failure = self._stage.cutter.writer.failure
        obstacle = f"no clips are saved: {failure}" if failure else self._folder.obstacle()
        self._stage.paused = bool(obstacle)
        self.report([obstacle] * bool(obstacle))


def main() -> None:
    run_node(MinerNode)


if __name__ == "__main__":
    main()
