"""`lanestack bench bev`: eight raw frames on the host to the scene, and on to a trajectory."""

import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from bev_fusion.learned.fusion import LearnedFusion
from bev_fusion.learned.model_card import read_card
from bev_fusion.learned.runtime import DeviceName, Shot, torch_device
from bev_fusion.stage import FusionSettings, FusionStage
from drive_sim.bev_data.drives import TICK_S, Moment, open_drive
from drive_sim.bev_data.rigs import usual_rig
from drive_sim.cameras import SimulatedRig
from lane_perception.benchmark.measure import hardware
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.vehicle import Vehicle
from planner.stage import PlannerSettings, PlannerStage

_DRIVE, _DRAWN, _WARM_UP, _MOST_BASELINE = "bench 0", 24, 3, 30


def benchmark(
    model: Path, device: DeviceName, count: int, scale: float, with_plan: bool, advance: Callable[[], None]
) -> dict[str, Any]:
    """A short drive in a town is played over and over. The scene is timed without the lane network's lines."""
    on_gpu, size = torch_device(device).type == "cuda", read_card(model).size
    with open_drive(_DRIVE, min(_DRAWN, count + _WARM_UP), 1, size) as drive:
        rig = SimulatedRig(drive.world, usual_rig(), device=device, scale=scale)
        drawn = [
            (
                each,
                [
                    replace(frame, pixels=frame.pixels.copy())
                    for frame in rig.frames(0, each.time_s, each.world_from_base, each.actors)
                ],
            )
            for each in drive.moments
        ]
    del rig
    shots = [(moment, list(zip(frames, usual_rig(), strict=True))) for moment, frames in drawn]
    settings = FusionSettings(bev_model=str(model), bev_device=device, bev_trusted=True)

    def timed(
        learned: LearnedFusion, count: int, lanes: LaneStage | None = None
    ) -> tuple[list[float], list[tuple[int, int]]]:
        stage, planner = FusionStage(settings, learned), PlannerStage(PlannerSettings(), Vehicle()) if lanes else None
        times, found = [], []
        for index in range(count + _WARM_UP):
            odometry, own = _stamped(*shots[index % len(shots)], index % len(shots))
            started_s = time.perf_counter()
            stage.add_odometry(odometry)
            scene = stage.process(lanes.process(*own[0]) if lanes else LaneSet(odometry.stamp_ns, own[0][1], ()), own)
            if planner:
                planner.process(scene)
            times.append(1e3 * (time.perf_counter() - started_s))
            found.append((len(scene.lanes), len(scene.objects)))
            advance()
        return times[_WARM_UP:], found

    if on_gpu:
        torch.cuda.empty_cache()
    with closing(learned := LearnedFusion(settings, len(usual_rig()))):
        times, found = timed(learned, count)
        result: dict[str, Any] = _figures("", times) | {
            "network_p50_ms": _network_ms(learned, shots, min(count, _MOST_BASELINE))
        }
        if on_gpu:
            torch.cuda.empty_cache()  # of what cuDNN tried
            free, total = torch.cuda.mem_get_info()
            result["gpu_memory_mib"] = (total - free) >> 20  # with the context, and the renderer's kernels
            result["gpu_tensors_mib"] = torch.cuda.memory_reserved() >> 20
        if with_plan:
            with closing(LaneStage(LaneSettings(device=device))) as lanes:
                result |= _figures("trajectory_", timed(learned, count, lanes)[0])
                result["lanes_backend"] = lanes.backend
    with closing(LearnedFusion(settings, len(usual_rig()), plain=True)) as plain:
        result |= _figures("baseline_", timed(plain, min(count, _MOST_BASELINE))[0])
    mean_lanes, mean_objects = np.mean(found, axis=0).round(1).tolist()
    about = {"backend": learned.runtime.backend, "baseline": plain.runtime.backend, "hardware": hardware(on_gpu)}
    return result | about | {"frames": count, "cameras": len(usual_rig()), "lanes": mean_lanes, "objects": mean_objects}


def _stamped(moment: Moment, shots: list[Shot], index: int) -> tuple[Odometry, list[Shot]]:
    stamp_ns = round((1 + index * TICK_S) * 1e9)
    odometry = Odometry(stamp_ns, moment.odom_from_base, moment.instant.speed_mps, moment.instant.yaw_rate_radps)
    return odometry, [(replace(frame, stamp_ns=stamp_ns), camera) for frame, camera in shots]


def _network_ms(learned: LearnedFusion, shots: list[tuple[Moment, list[Shot]]], count: int) -> float:
    """As far as the percept: without the tracker, the lanes' ids and the planner's grids."""
    times = []
    for index in range(count):
        moment, own = shots[index % len(shots)]
        started_s = time.perf_counter()
        learned.runtime.process(own, moment.instant)
        times.append(1e3 * (time.perf_counter() - started_s))
    return _figures("", times)["p50_ms"]


def _figures(prefix: str, times_ms: list[float]) -> dict[str, float]:
    return {f"{prefix}p{share}_ms": round(float(np.percentile(times_ms, share)), 2) for share in (50, 99)}
