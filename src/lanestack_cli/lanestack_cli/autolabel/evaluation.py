"""`lanestack eval autolabel`: trips through new worlds are recorded, mapped from their bags alone, and scored."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from data_engine.drive import Drive
from data_engine.mapping.build import build_map
from data_engine.mapping.locate import locate_passage
from data_engine.mapping.passage import trace_passage
from data_engine.mapping.reconstruct import Reconstruction, ReconstructSettings, reconstruct
from data_engine.mapping.vector_map import VectorMap
from data_engine.odometry.drift import drift_cm_per_m
from data_engine.odometry.pose_track import PoseTrack
from drive_sim.cameras import Conditions
from drive_sim.maps.spec import Road
from lanestack_cli.autolabel.map_folder import write_map
from lanestack_cli.autolabel.scores import LineScore, aligned_by, label_errors_m, score_lines
from lanestack_cli.autolabel.survey import Survey, plan_survey
from lanestack_cli.autolabel.trips import TripTruth, make_world, record_trip
from lanestack_core.arrays import Array

FORMAT_VERSION = 1
HARD_CONDITIONS = {
    "night": Conditions(time_of_day="night"),
    "rain": Conditions(weather="rain", severity=0.9),
    "mud": Conditions(dirt=0.9),
}
_ROADS: tuple[Road, ...] = ("urban", "rural", "highway")
_CONFIDENT = 0.5


@dataclass(frozen=True)
class Trial:
    """`located_in` names the conditions of further trips, which are located in the map."""

    trips: int
    distance_m: float
    settings: ReconstructSettings
    located_in: Mapping[str, Conditions]


@dataclass(frozen=True)
class WorldResult:
    """`alone` scores the map of each trip by itself. `label_errors_m` are NaN for frames that were not located."""

    seed: int
    road: Road
    together: LineScore
    alone: Sequence[LineScore]
    true_m: float
    aligned: int
    drifts_cm_per_m: Sequence[float]
    label_errors_m: Mapping[str, Array]


def evaluate_world(seed: int, trial: Trial, folder: Path, advance: Callable[[], None]) -> WorldResult:
    """`folder` gets the world, the trips' bags and the map. `advance` is called after each trip."""
    road = _ROADS[seed % len(_ROADS)]
    world = make_world(folder / "world", seed, road, trial.distance_m)
    survey, driven = plan_survey(world, seed, trial.trips + len(trial.located_in), trial.distance_m), []
    for number, plan in enumerate(survey.trips[: trial.trips]):
        truth = record_trip(world, plan, bag := folder / f"trip-{number}")
        driven.append((reconstruct(Drive(bag), trial.settings), truth.track))
        advance()
    vector_map, together = _scored(driven, survey)
    write_map(vector_map, folder / "map")
    alone = [_scored([trip], survey)[1] for trip in driven]
    drifts = [drift for own, true in driven if (drift := drift_cm_per_m(own.passage.motion.track, true)) is not None]
    errors_m = {}
    for (name, conditions), plan in zip(trial.located_in.items(), survey.trips[trial.trips :], strict=True):
        truth = record_trip(world, replace(plan, conditions=conditions), folder / name)
        errors_m[name] = _located(Drive(folder / name), trial.settings, vector_map, survey, truth)
        advance()
    return WorldResult(seed, road, together, alone, survey.wanted_m, len(vector_map.drives), drifts, errors_m)


def report(worlds: Sequence[WorldResult]) -> dict[str, Any]:
    """Errors are weighted by the length mapped, and coverage by the length of the true lines."""
    own = [{"seed": each.seed, "road": each.road, **_figures([each])} for each in worlds]
    return {"format_version": FORMAT_VERSION, **_figures(worlds), "worlds": own}


def _scored(driven: Sequence[tuple[Reconstruction, PoseTrack]], survey: Survey) -> tuple[VectorMap, LineScore]:
    vector_map, locations = build_map([own for own, _ in driven])
    tracks = [(location.track, true) for location, (_, true) in zip(locations, driven, strict=True) if location]
    ours, true = [line.points for line in vector_map.lines], [line.points for line in survey.lines]
    return vector_map, score_lines(ours, true, survey.wanted, aligned_by(tracks))


def _located(
    drive: Drive, settings: ReconstructSettings, vector_map: VectorMap, survey: Survey, truth: TripTruth
) -> Array:
    stamps_ns = np.array(truth.frame_stamps_ns)
    if (location := locate_passage(trace_passage(drive, settings.without), vector_map)) is None:
        return np.full(len(stamps_ns), np.nan)
    ours, true = [line.points for line in vector_map.lines], [line.points for line in survey.lines]
    errors_m = label_errors_m(ours, true, location.track.resampled(stamps_ns), truth.track.resampled(stamps_ns))
    return np.where([location.confidence_at(each) >= _CONFIDENT for each in stamps_ns], errors_m, np.nan)


def _figures(worlds: Sequence[WorldResult]) -> dict[str, Any]:
    together = [(each.together, each.true_m) for each in worlds]
    alone = [(score, each.true_m) for each in worlds for score in each.alone]
    drifts = [drift for each in worlds for drift in each.drifts_cm_per_m]
    figures = {
        **_means(together, ""),
        **_means(alone, "one_trip_"),
        "drift_cm_per_m": round(float(np.mean(drifts)), 3) if drifts else None,
        "worst_drift_cm_per_m": round(max(drifts), 3) if drifts else None,
        "trips": len(alone),
        "trips_aligned": sum(each.aligned for each in worlds),
        "true_line_m": round(sum(each.true_m for each in worlds)),
    }
    for name in worlds[0].label_errors_m:
        errors_m = np.concatenate([each.label_errors_m[name] for each in worlds])
        located = np.isfinite(errors_m)
        figures[f"{name}_located"] = round(float(located.mean()), 3)
        figures[f"{name}_label_error_m"] = round(float(errors_m[located].mean()), 4) if located.any() else None
    return figures


def _means(scores: Sequence[tuple[LineScore, float]], prefix: str) -> dict[str, float | None]:
    mapped_m = sum(score.length_m for score, _ in scores)
    errors = sum((score.error_m or 0) * score.length_m for score, _ in scores)
    coverage = sum(score.coverage * true_m for score, true_m in scores) / sum(true_m for _, true_m in scores)
    return {
        f"{prefix}line_error_m": round(errors / mapped_m, 4) if mapped_m else None,
        f"{prefix}coverage": round(coverage, 4),
    }
