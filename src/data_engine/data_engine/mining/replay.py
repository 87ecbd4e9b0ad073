"""One recorded drive in shadow mode."""

import re
from collections import deque
from contextlib import closing
from pathlib import Path
from typing import Any

from data_engine.drive import Drive
from data_engine.mapping.vector_map import VectorMap
from data_engine.mining.map_view import MapView
from data_engine.mining.settings import MiningSettings
from data_engine.mining.shadow_planner import ShadowPlanner
from data_engine.mining.stage import MiningStage
from data_engine.mining.trigger_set import TriggerSet
from lane_perception.detector.stage import DetectorSettings
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.errors import InputError
from lanestack_core.vehicle import Vehicle, load_vehicle


class ReplaySettings(MiningSettings):
    """Paths are absolute, or empty for the default. `model` is the one that drives."""

    model: str = ""
    map: str = ""
    detector: str = ""
    rig: str = ""
    vehicle: str = ""
    topic: str = ""
    odometry_topic: str = ""

    @property
    def lanes(self) -> LaneSettings:
        return LaneSettings(model=self.model, device=self.device, online_calibration=False)

    def load_vehicle(self) -> Vehicle:
        return load_vehicle(self.vehicle) if self.vehicle else Vehicle()


def mine_drive(settings: ReplaySettings, source: Path, folder: Path) -> dict[str, Any]:
    """Fills `folder` with clips, and gives the counts and warnings."""
    drive, frames = Drive(source, settings.rig, settings.topic, settings.odometry_topic), 0
    imu, planner = deque(drive.imu()), _planner(settings, drive)
    name, map_view = re.sub(r"[^\w-]+", "_", drive.name, flags=re.ASCII)[:60], _map_view(settings, drive)
    with (
        closing(LaneStage(settings.lanes)) as model,
        closing(MiningStage(settings, folder, name, map_view=map_view)) as stage,
    ):
        for capture in drive.captures():
            for sample in capture.odometry:
                stage.add_odometry(sample)
                if planner:
                    planner.add_odometry(sample)
            while imu and imu[0].stamp_ns <= capture.frame.stamp_ns:
                stage.add_imu(imu.popleft())
            if stage.is_due(capture.frame.stamp_ns):
                lanes, frames = model.process(capture.frame, capture.camera), frames + 1
                if planner:
                    stage.add_plan(planner.plan(capture.frame, lanes))
                stage.process(capture.frame, lanes)
    if stage.cutter.writer.failure:
        raise stage.cutter.writer.failure
    return {"frames": frames, "events": dict(stage.counts), "warnings": drive.warnings}


def _planner(settings: ReplaySettings, drive: Drive) -> ShadowPlanner | None:
    if set(TriggerSet(settings.triggers).names) <= {"lanes_flicker", "map_disagrees", "models_disagree"}:
        return None
    if not drive.odometry():
        drive.warnings.append("it has no odometry, so the driver is not compared with the planner")
        return None
    detector = DetectorSettings(model=settings.detector, device=settings.device) if settings.detector else None
    return ShadowPlanner(settings.load_vehicle(), detector)


def _map_view(settings: ReplaySettings, drive: Drive) -> MapView | None:
    """A drive that is not on the map is still mined by the other triggers."""
    if not settings.map:
        return None
    from data_engine.mapping.locate import locate  # only this needs GTSAM

    vector_map = VectorMap.load(Path(settings.map))
    try:
        return MapView(vector_map, locate(drive, vector_map))
    except InputError as error:
        drive.warnings.append(error.cause)
        return None
