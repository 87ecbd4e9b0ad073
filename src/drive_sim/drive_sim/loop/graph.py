"""The node graph of a closed-loop drive: the simulator takes the camera node's place, and the follower is added."""

from dataclasses import dataclass, field
from typing import Literal

from drive_sim.loop.episode import EpisodeSettings
from lanestack_core.graph import CAMERA, FOLLOWER, FUSION, LANES, SIMULATOR, Feed, Graph, NodeSpec, Pacing, Parameters

Perception = Literal["truth", "cameras"]


@dataclass(frozen=True)
class SimGraph(Graph):
    episode: EpisodeSettings = field(default_factory=EpisodeSettings)
    perception: Perception = "cameras"

    @classmethod
    def of(
        cls,
        episode: EpisodeSettings,
        perception: Perception,
        stage_settings: dict[str, Parameters],
        frames: int = 0,
        realtime: bool = False,
    ) -> "SimGraph":
        """With `realtime`, the drive is still in lockstep, but no faster than the clock."""
        files = episode.suite, episode.rig, episode.vehicle
        return cls(*files, "", frames, realtime, stage_settings, episode=episode, perception=perception)

    @property
    def pacing(self) -> Pacing:
        return "lockstep"

    @property
    def first_node(self) -> str:
        return SIMULATOR

    def check(self) -> None:
        """Raise InputError for a mistake in the suite, the rig or the vehicle."""
        self.episode.scenario()
        self.episode.cameras()
        self.episode.load_vehicle()

    def feeds(self) -> list[Feed]:
        return feeds_of(self.episode)

    def nodes(self, with_recorder: bool = False) -> list[NodeSpec]:
        """With true perception, the simulator also takes the place of the lane and fusion nodes."""
        replaced, feeds = (CAMERA,) if self.perception == "cameras" else (CAMERA, LANES, FUSION), self.feeds()
        run: Parameters = {"frames": self.frames, "realtime": self.realtime, "with_recorder": with_recorder}
        return [
            self._node(SIMULATOR, {**self.episode.model_dump(), "perception": self.perception, **run}, feeds),
            self._node(FOLLOWER, {"vehicle": self.vehicle}, feeds),
            *(node for node in super().nodes(with_recorder) if node.name not in replaced),
        ]


def feeds_of(episode: EpisodeSettings) -> list[Feed]:
    front, *others = episode.cameras()
    return [Feed(front.name, "frame"), *(Feed(each.name, "frame", f"{each.name}/") for each in others)]
