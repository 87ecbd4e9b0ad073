"""`lanestack eval autolabel`: trips through new worlds are recorded, mapped from their bags alone, and scored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from data_engine.drive import Drive
from data_engine.mapping.build import build_map
from data_engine.mapping.reconstruct import Reconstruction, ReconstructSettings, reconstruct
from data_engine.odometry.drift import drift_cm_per_m
from data_engine.odometry.pose_track import PoseTrack
from drive_sim.maps.spec import Road
from lanestack_cli.autolabel.map_folder import write_map
from lanestack_cli.autolabel.scores import LineScore, aligned_by, score_lines
from lanestack_cli.autolabel.survey import Survey, plan_survey
from lanestack_cli.autolabel.trips import make_world, record_trip

FORMAT_VERSION = 1
_ROADS: tuple[Road, ...] = ("urban", "rural", "highway")


@dataclass(frozen=True)
class WorldResult:
    """`alone` scores the map of each trip by itself."""

    seed: int
    road: Road
    together: LineScore
    alone: Sequence[LineScore]
    true_m: float
    aligned: int
    drifts_cm_per_m: Sequence[float]


def evaluate_world(
    seed: int, trips: int, distance_m: float, settings: ReconstructSettings, folder: Path, advance: Callable[[], None]
) -> WorldResult:
    """`folder` gets the world, the trips' bags and the map. `advance` is called after each trip."""
    road = _ROADS[seed % len(_ROADS)]
    world = make_world(folder / "world", seed, road, distance_m)
    survey, driven = plan_survey(world, seed, trips, distance_m), []
    for number, plan in enumerate(survey.trips):
        bag = folder / f"trip-{number}"
        truth = record_trip(world, plan, bag)
        driven.append((reconstruct(Drive(bag), settings), truth.track))
        advance()
    together, aligned = _scored(driven, survey, folder / "map")
    alone = [_scored([trip], survey)[0] for trip in driven]
    drifts = [drift_cm_per_m(own.passage.motion.track, true) for own, true in driven]
    return WorldResult(
        seed, road, together, alone, survey.wanted_m, aligned, [each for each in drifts if each is not None]
    )


def report(worlds: Sequence[WorldResult]) -> dict[str, Any]:
    """Errors are weighted by the length mapped, and coverage by the length of the true lines."""
    own = [{"seed": each.seed, "road": each.road, **_figures([each])} for each in worlds]
    return {"format_version": FORMAT_VERSION, **_figures(worlds), "worlds": own}


def _scored(
    driven: Sequence[tuple[Reconstruction, PoseTrack]], survey: Survey, out: Path | None = None
) -> tuple[LineScore, int]:
    vector_map, locations = build_map([own for own, _ in driven])
    if out:
        write_map(vector_map, out)
    tracks = [(location.track, true) for location, (_, true) in zip(locations, driven, strict=True) if location]
    ours, true = [line.points for line in vector_map.lines], [line.points for line in survey.lines]
    return score_lines(ours, true, survey.wanted, aligned_by(tracks)), len(tracks)


def _figures(worlds: Sequence[WorldResult]) -> dict[str, Any]:
    together = [(each.together, each.true_m) for each in worlds]
    alone = [(score, each.true_m) for each in worlds for score in each.alone]
    drifts = [drift for each in worlds for drift in each.drifts_cm_per_m]
    return {
        **_means(together, ""),
        **_means(alone, "one_trip_"),
        "drift_cm_per_m": round(float(np.mean(drifts)), 3) if drifts else None,
        "worst_drift_cm_per_m": round(max(drifts), 3) if drifts else None,
        "trips": len(alone),
        "trips_aligned": sum(each.aligned for each in worlds),
        "true_line_m": round(sum(each.true_m for each in worlds)),
    }


def _means(scores: Sequence[tuple[LineScore, float]], prefix: str) -> dict[str, float | None]:
    mapped_m = sum(score.length_m for score, _ in scores)
    errors = sum((score.error_m or 0) * score.length_m for score, _ in scores)
    coverage = sum(score.coverage * true_m for score, true_m in scores) / sum(true_m for _, true_m in scores)
    return {
        f"{prefix}line_error_m": round(errors / mapped_m, 4) if mapped_m else None,
        f"{prefix}coverage": round(coverage, 4),
    }
