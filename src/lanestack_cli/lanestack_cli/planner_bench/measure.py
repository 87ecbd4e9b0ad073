"""Times the planner and the baseline on the same recorded scenes."""

import os
import platform
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from lanestack_cli.planner_bench.drives import ROAD_USERS, Drive, record
from lanestack_cli.planner_bench.lattice import SAMPLES, plan_on_a_lattice
from lanestack_cli.planner_bench.roads import SCENARIOS
from lanestack_cli.planner_training.problems import Problem
from lanestack_core.arrays import Array
from lanestack_core.compiled import KERNELS
from lanestack_core.scene import Scene
from lanestack_core.vehicle import Vehicle
from planner.learned.features import course_features
from planner.learned.model import MODES, STARTER_MODEL, load_model
from planner.learned.proposer import proposals
from planner.motion import TIMES_S
from planner.stage import PlannerSettings, PlannerStage

CROWDS = 10, ROAD_USERS, 100, 300


def record_drives(count: int, frames: int, seed: int, advance: Callable[[], None]) -> list[Drive]:
    """The scenarios take turns. The third eighth of each drive is also recorded with the largest crowd."""
    scenarios, drives = list(SCENARIOS.values()), []
    for index in range(count):
        drives.append(
            record(
                scenarios[index % len(scenarios)],
                seed + index,
                frames,
                range(frames // 4, frames * 3 // 8),
                max(CROWDS),
            )
        )
        advance()
    return drives


def benchmark(drives: Sequence[Drive]) -> dict[str, Any]:
    _new_planner()
    signatures = _signatures()
    sequences = [drive.scenes for drive in drives]
    return {
        **_compared(sequences),
        "horizon_s": round(float(TIMES_S[-1]), 1),
        "baseline": f"Frenet lattice of {SAMPLES} samples in NumPy",
        **_effort(sequences),
        "proposal_us": _proposal_us(sequences),
        "growth": [
            _compared([[replace(scene, objects=scene.objects[:count]) for scene in drive.crowded] for drive in drives])
            for count in CROWDS
        ],
        "compiled_while_driving": _signatures() - signatures,
        "hardware": f"one of {os.cpu_count()} cores of a {platform.machine()} CPU",
    }


def _new_planner() -> PlannerStage:
    return PlannerStage(PlannerSettings(), Vehicle())


def _signatures() -> int:
    return sum(len(kernel.signatures) for kernel in KERNELS)


def _compared(sequences: Sequence[Sequence[Scene]]) -> dict[str, float]:
    """Each sequence gets a new planner. The processor's time leaves out what other programs took from the core."""
    ours = np.concatenate([_times_ms(_new_planner().process, scenes) for scenes in sequences])
    plain = np.concatenate([_times_ms(partial(plan_on_a_lattice, vehicle=Vehicle()), scenes) for scenes in sequences])
    columns = {"": ours[:, 0], "cpu_": ours[:, 1], "baseline_": plain[:, 0], "baseline_cpu_": plain[:, 1]}
    return {
        "road_users": min(len(scene.objects) for scenes in sequences for scene in scenes),
        "scenes": len(ours),
        **{
            f"{name}p{rank}_ms": round(float(np.percentile(each, rank)), 2)
            for name, each in columns.items()
            for rank in (50, 99)
        },
    }


def _times_ms(plan: Callable[[Scene], object], scenes: Sequence[Scene]) -> Array:
    """(N, 2): by the clock on the wall, and by the processor's."""
    times_s = []
    for scene in scenes:
        wall_s, cpu_s = time.perf_counter(), time.process_time()
        plan(scene)
        times_s.append((time.perf_counter() - wall_s, time.process_time() - cpu_s))
    return np.asarray(np.reshape(times_s, (-1, 2)) * 1e3)


def _proposal_us(sequences: Sequence[Sequence[Scene]]) -> float | None:
    """For each trajectory that is proposed, with the making of the network's inputs. None if there was no conflict."""
    model, seconds, count = load_model(STARTER_MODEL), 0.0, 0
    for scenes in sequences:
        planner = _new_planner()
        for scene in scenes[::4]:
            planner.process(scene)
            for course in Problem.of(planner.last_round).conflicted if planner.last_round else ():
                began_s = time.process_time()
                count += len(list(proposals(model, course, course_features(course), MODES)))
                seconds += time.process_time() - began_s
    return round(1e6 * seconds / count, 1) if count else None


def _effort(sequences: Sequence[Sequence[Scene]]) -> dict[str, float]:
    """Means over the scenes, which show how much there was to decide."""
    counts = []
    for scenes in sequences:
        planner = _new_planner()
        for scene in scenes:
            planned, found = planner.process(scene).status != "stop", planner.explain()
            sampled = plan_on_a_lattice(scene, Vehicle()) is not None
            counts.append(
                (len(found.meetings), len(found.ghosts), len(found.options), found.expansions, planned, sampled)
            )
    names = "road_users_met", "ghosts", "options", "expansions", "planned_share", "baseline_planned_share"
    return dict(zip(names, np.mean(counts, axis=0).round(2).tolist(), strict=True))
