"""The camera node: live cameras, or a video, an image folder or a bag, into the graph."""

from contextlib import closing

from pydantic import Field

from camera_ingest.playback import Playback
from camera_ingest.relay import Relay
from lanestack_core.frame_ring import DEFAULT_SLOTS
from lanestack_core.graph import CAMERA, Graph, Pacing, is_live
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.ros.parameters import NodeSettings


class Settings(NodeSettings):
    pacing: Pacing = Field(default="lockstep", description="lockstep takes every frame; realtime follows the stamps")
    source: str = Field(default="", description="A file, a folder, a device or a pipeline; empty for the rig's sources")
    rig: str = Field(default="", description="Rig file")
    bag_topic: str = Field(default="", description="The image topic, in a bag with several")
    odometry_topic: str = Field(default="", description="The odometry topic, in a bag with several")
    frames: int = Field(default=0, ge=0, description="Stop after this many frames of a file; 0 plays all")
    loop: bool = Field(default=False, description="Play a file over and over")
    skip: int = Field(default=0, ge=0, description="Leave out this many frames at the start of a file")
    with_recorder: bool = Field(default=False, description="A recorder acknowledges each frame, and ends the run")
    ring_slots: int = Field(default=DEFAULT_SLOTS, ge=2, le=1024, description="Frames in each camera's ring")


class CameraNode(StackNode[Settings]):
    def __init__(self) -> None:
        super().__init__(CAMERA, Settings)
        given = self.settings
        graph = Graph(
            given.source, given.rig, bag_topic=given.bag_topic, frames=given.frames, odometry_topic=given.odometry_topic
        )
        self._cameras = (
            Relay(self, graph, given.ring_slots)
            if is_live(given.source)
            else Playback(self, graph, given.ring_slots, given.with_recorder)
        )

    def run(self) -> None:
        with closing(self._cameras):
            self._cameras.run()
            if self.settings.with_recorder:
                super().run()


def main() -> None:
    run_node(CameraNode)


if __name__ == "__main__":
    main()
