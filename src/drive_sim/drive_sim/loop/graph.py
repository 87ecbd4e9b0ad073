"""The node graph of a closed-loop drive: the simulator takes the camera node's place, and the follower is added."""

from dataclasses import dataclass, field
from typing import Literal

from drive_sim.loop.episode import EpisodeSettings
from lanestack_core.graph import Feed, Graph, Pacing, Parameters

SIMULATOR, FOLLOWER = "drive_sim", "follower"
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
        return cls(
            episode.suite, episode.rig, episode.vehicle, "", frames, realtime, stage_settings, episode, perception
        )

    @property
    def pacing(self) -> Pacing:
        return "lockstep"

    def feeds(self) -> list[Feed]:
        return feeds_of(self.episode)


def feeds_of(episode: EpisodeSettings) -> list[Feed]:
    front, *others = episode.cameras()
    return [Feed(front.name, "frame"), *(Feed(each.name, "frame", f"{each.name}/") for each in others)]
