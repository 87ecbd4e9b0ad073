"""What one run is asked to do, and how it went."""

from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from bev_fusion.learned.model_card import model_path, read_card
from bev_fusion.stage import FusionSettings
from lane_perception.stage import LaneSettings, check_settings
from lanestack_core.errors import InputError
from lanestack_core.graph import FUSION, LANES, PLANNER, Graph
from lanestack_core.output_folder import check_output
from lanestack_core.vehicle import Vehicle, load_vehicle
from planner.settings import paced_defaults
from planner.stage import PlannerSettings

FRAMES, SUMMARY, OVERLAY, DRIVE = RESULTS = ("frames.jsonl", "summary.json", "overlay.mp4", "drive")


@dataclass(frozen=True)
class Job:
    """`title` names the source for people. With `attach`, a launch file runs the nodes, and the run only records."""

    graph: Graph
    title: str
    out: Path
    overwrite: bool = False
    in_process: bool = False
    overlay: bool = True
    record: bool = True
    attach: bool = False
    warnings: tuple[str, ...] = ()  # known before it starts

    def check(self) -> None:
        """Raise InputError for all that can be found wrong without reading the source."""
        live = self.graph.pacing == "live"
        check_output(self.out, RESULTS, self.overwrite, [] if live else [Path(self.graph.source)])
        drivers = [feed.driver_topic for feed in self.graph.feeds() if feed.driver_topic]
        self.vehicle()
        self.check_fusion()
        check_settings(self.lane_settings())
        if drivers and (self.in_process or self.graph.bag_topic):
            raise InputError(
                drivers[0], "no such file or folder, and a topic goes with neither --in-process nor --topic"
            )
        if live and (topic := self.graph.bag_topic or self.graph.odometry_topic):
            raise InputError(self.title, f"is not a bag, so it has no topic {topic}")
        if self.attach and self.in_process:
            raise InputError("--attach", "records running nodes, so it does not go with --in-process")
        if not self.in_process and not all(map(find_spec, ("rclpy", "lanestack_msgs"))):
            raise InputError(self.title, "the nodes need rclpy and lanestack_msgs: source ROS 2, or pass --in-process")

    def check_fusion(self) -> None:
        if model := self.fusion_settings().bev_model:
            read_card(model_path(model))

    def vehicle(self) -> Vehicle:
        return load_vehicle(self.graph.vehicle) if self.graph.vehicle else Vehicle()

    def lane_settings(self) -> LaneSettings:
        return LaneSettings.model_validate(self.graph.stage_settings.get(LANES, {}))

    def planner_settings(self) -> PlannerSettings:
        given = self.graph.stage_settings.get(PLANNER, {})
        return PlannerSettings.model_validate({**paced_defaults(self.graph.pacing), **given})

    def fusion_settings(self) -> FusionSettings:
        try:
            return FusionSettings.model_validate(self.graph.stage_settings.get(FUSION, {}))
        except ValidationError as error:
            raise InputError("--speed", f"{error.errors()[0]['msg']}, in metres a second") from error


@dataclass
class Outcome:
    """`dropped` frames came faster than they were processed. `failure` says what ended the run or its recording.

    `figures` are each node's counts, rate and latencies, and `episode` is how a simulated drive went.
    """

    ended: Literal["finished", "interrupted", "failed"] = "finished"
    backend: str = ""
    dropped: int = 0
    unreadable: int = 0
    failure: str = ""
    figures: dict[str, dict[str, float]] = field(default_factory=dict)
    episode: dict[str, Any] | None = None
    restarts: dict[str, int] = field(default_factory=dict)
    detector: str = ""
