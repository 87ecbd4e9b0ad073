"""The simulator node: it stands in for the car and its cameras, and its clock waits for the stack."""

import json
import time
from contextlib import ExitStack, closing

from pydantic import Field

from bev_fusion.markers import scene_markers
from camera_ingest.outputs import CameraOutputs
from drive_sim.loop.episode import Episode, EpisodeSettings, open_episode
from drive_sim.loop.graph import Perception, feeds_of
from drive_sim.loop.words import episode_in_words
from lanestack_core.command import DriveCommand
from lanestack_core.errors import InputError
from lanestack_core.frame_ring import DEFAULT_SLOTS
from lanestack_core.graph import FOLLOWER, FUSION, LANES, RECORDER, SIMULATOR, Pacing
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.ros import Message
from lanestack_core.ros.acknowledgements import Acknowledgements
from lanestack_core.ros.command import read_command
from lanestack_core.ros.geometry import tf_fields, time_fields
from lanestack_core.ros.imu import imu_fields
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.parameters import NodeSettings
from lanestack_core.ros.scene import scene_fields
from lanestack_core.transform_tree import BASE_LINK, ODOM, optical_frame


class Settings(EpisodeSettings, NodeSettings):
    pacing: Pacing = Field(default="lockstep", description="The simulator is always in lockstep")
    perception: Perception = Field(default="cameras", description="truth publishes the scene in place of frames")
    realtime: bool = Field(default=False, description="Go no faster than the clock")
    frames: int = Field(default=0, ge=0, description="Stop after this many frames; 0 drives to the end")
    with_recorder: bool = Field(default=False, description="A recorder acknowledges each frame, and ends the run")


class SimulatorNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(SIMULATOR, Settings)
        if self.settings.scenario()[1].faults:
            raise InputError(self.settings.suite, "has faults, which only `lanestack sim` injects")
        self._episode: Episode
        self._cameras: list[CameraOutputs] = []
        self._command: DriveCommand | None = None
        self._due_s = 0.0
        self._acknowledgements = Acknowledgements(self)
        self.advertise("clock", "odometry", "imu")
        self.advertise(*(["tf_static"] if self.settings.perception == "cameras" else ["scene", "scene_markers", "tf"]))
        self.subscribe("command", self._on_command)

    def run(self) -> None:
        with ExitStack() as cleanup:
            self._episode = cleanup.enter_context(open_episode(self.settings))
            for feed in feeds_of(self.settings) if self.settings.perception == "cameras" else []:
                self._cameras.append(cleanup.enter_context(closing(CameraOutputs(self, feed, DEFAULT_SLOTS))))
            result = self._episode.drive(self, bool(self._cameras)).as_dict()
            self.ros.get_logger().info(episode_in_words(result))
            self.facts |= {"finished": "true", "episode": json.dumps(result)}
            self.publish_diagnostics()
            if self.settings.with_recorder:
                super().run()

    def command(self, odometry: Odometry, imu: Imu) -> DriveCommand:
        self.publish("clock", {"clock": time_fields(odometry.stamp_ns)})
        self.publish("imu", imu_fields(imu))
        self.publish("odometry", odometry_fields(odometry))
        while not (self._command and self._command.stamp_ns == odometry.stamp_ns):
            self.spin_once()
        return self._command

    def look(self) -> bool:
        stamp_ns, given = self._episode.stamp_ns, self.settings
        if self._cameras:
            self._publish_frames(stamp_ns)
        else:
            self._publish_scene()
        for node in [FOLLOWER, *([RECORDER] if given.with_recorder else [])]:
            self._acknowledgements.wait(node, stamp_ns)
        while given.realtime and (left_s := self._due_s - time.monotonic()) > 0:
            self.spin_once(left_s)
        self._due_s = time.monotonic() + 1 / self._episode.scenario.cameras.rate_hz
        self.counts["frames"] += 1
        return self.counts["frames"] != given.frames

    def _publish_frames(self, stamp_ns: int) -> None:
        started_s = time.monotonic()
        frames, cameras = self._episode.frames(), self._episode.rig.cameras
        self.timing.add(time.monotonic() - started_s)
        if not self.counts["frames"]:
            mounts = [tf_fields(0, BASE_LINK, optical_frame(each.name), each.base_from_camera) for each in cameras]
            self.publish("tf_static", {"transforms": [each for mount in mounts for each in mount["transforms"]]})
            self._acknowledgements.wait(LANES, stamp_ns)
        self._acknowledgements.forget(LANES)
        for outputs, camera in zip(self._cameras, cameras, strict=True):
            outputs.publish_info(stamp_ns, camera)
        for node in (LANES, FUSION):
            self._acknowledgements.wait(node, stamp_ns)
        for outputs, camera, frame in zip(self._cameras, cameras, frames, strict=True):
            outputs.share(frame, camera.raw, time.time_ns())
            if outputs.is_watched("image"):
                outputs.publish_image(frame, camera.raw)

    def _publish_scene(self) -> None:
        scene = self._episode.true_scene()
        self.publish("tf", tf_fields(scene.stamp_ns, ODOM, BASE_LINK, scene.ego.odom_from_base))
        self.publish("scene", scene_fields(scene))
        self.publish_if_watched("scene_markers", lambda: scene_markers(scene))

    def _on_command(self, message: Message) -> None:
        self._command = read_command(message)


def main() -> None:
    run_node(SimulatorNode)


if __name__ == "__main__":
    main()
