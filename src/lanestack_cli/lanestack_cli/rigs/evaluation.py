"""Online calibration in closed loop: the stack drives the simulated car with a mount that is wrong."""

import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from drive_sim.cameras.devices import DeviceName
from drive_sim.loop.episode import EpisodeSettings, open_episode
from drive_sim.loop.graph import SimGraph
from lane_perception.stage import LaneStage
from lanestack_cli.job import Job
from lanestack_cli.rigs.rig_file import write_rig
from lanestack_cli.sim.driver import CameraDriver
from lanestack_core.rig import Rig, RigMount

SECONDS = 20
_DISTANCE_M = 520  # further than the suite's fastest car gets in that time


def drive_miscalibrated(stage: LaneStage, seed: int, error_deg: float, device: DeviceName) -> dict[str, Any]:
    """How wrong the mount in use still is at the end. The seed picks the road, and the signs of the errors."""
    settings = EpisodeSettings(suite="lane-keeping", seed=seed, device=device, distance_m=_DISTANCE_M)
    true = settings.cameras()[0]
    assert true.mount, "the default rig has mounts"
    assert stage.online, "online calibration is on by default"
    pitch, yaw = (error_deg * np.random.default_rng(seed).choice([-1, 1], 2)).tolist()
    wrong = {"pitch_deg": true.mount.pitch_deg + pitch, "yaw_deg": true.mount.yaw_deg + yaw}
    with TemporaryDirectory() as folder, open_episode(settings) as episode:
        rig = Path(folder, "rig.yaml")
        write_rig(rig, Rig(cameras=(true.model_copy(update={"mount": true.mount.model_copy(update=wrong)}),)))
        graph = SimGraph.of(settings.model_copy(update={"rig": str(rig)}), "cameras", {})
        job = Job(graph, f"seed {seed}", Path(folder), in_process=True, overlay=False, record=False)
        result = episode.drive(CameraDriver(job, episode, None, lambda: episode.time_s >= SECONDS, stage), True)
        watch = stage.online.watches[true.name]
        used = RigMount.of(watch.monitor.corrected(watch.given).base_from_camera)
        return {
            "seed": seed,
            "scenario": result.scenario,
            "seconds": round(episode.time_s, 1),
            "km": result.as_dict()["km"],
            **{
                f"{axis}_error_deg": round(math.remainder(getattr(used, key) - getattr(true.mount, key), 360), 3)
                for axis, key in (("roll", "roll_deg"), ("pitch", "pitch_deg"), ("yaw", "yaw_deg"))
            },
            "knocks": watch.monitor.knocks,
        }
