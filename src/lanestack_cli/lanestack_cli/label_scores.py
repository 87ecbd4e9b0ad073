"""How near the labels of simulated drives in bad conditions are to the true lines."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from data_engine.drive import Drive
from data_engine.jobs import Cluster
from data_engine.labels import LabelFolder, LabelledFrame, LabelSettings, publish
from data_engine.labels.drives import label_drives
from data_engine.mapping.build import build_map
from data_engine.mapping.reconstruct import reconstruct
from data_engine.mapping.vector_map import MAP_FILE
from data_engine.review import write_page
from drive_sim.cameras import Conditions
from drive_sim.maps.spec import Road
from drive_sim.truth.lanes import evenly
from lanestack_cli.autolabel.survey import plan_survey
from lanestack_cli.autolabel.trips import DASHCAM, make_world, record_trip
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

CONDITIONS = {
    "night": Conditions(time_of_day="night"),
    "rain": Conditions(weather="rain", severity=0.9),
    "dirt": Conditions(dirt=0.9),
}
CLEAR_TRIPS = 3
RESULTS = ("world", "drives", MAP_FILE, "labels")
_ROADS: tuple[Road, ...] = ("urban", "rural", "highway")
_DISTANCE_M, _SCORED_M, _RIGHT_M = 130.0, 40.0, 0.3
_FINER = 5


def score_labels(seed: int, folder: Path, advance: Callable[[], None]) -> dict[str, Any]:
    """Clear trips make the map, and one in each condition is labelled from it. Only the scoring sees the truth."""
    road = _ROADS[seed % len(_ROADS)]
    world = make_world(folder / "world", seed, road, _DISTANCE_M)
    survey, clear = plan_survey(world, seed, CLEAR_TRIPS + len(CONDITIONS), _DISTANCE_M), []
    (folder / "drives").mkdir()
    for number, plan in enumerate(survey.trips[:CLEAR_TRIPS]):
        record_trip(world, plan, bag := folder / "drives" / f"clear-{number}")
        clear.append(reconstruct(Drive(bag)))
        advance()
    build_map(clear)[0].save(folder / MAP_FILE)

    true_points = np.vstack([evenly(line.points, _FINER * len(line.points)) for line in survey.lines])
    settings, out = LabelSettings(map=folder / MAP_FILE, detector="none"), folder / "labels"
    result: dict[str, Any] = {"seed": seed, "road": road}
    for (name, conditions), plan in zip(CONDITIONS.items(), survey.trips[CLEAR_TRIPS:], strict=True):
        truth = record_trip(world, replace(plan, conditions=conditions), bag := folder / "drives" / name)
        (outcome,) = label_drives([bag], out, settings, Cluster(workers=1))
        publish(out)
        used = [frame for frame in LabelFolder(out).training_frames() if frame.drive == outcome.folder.name]
        errors_m = [
            x for frame in used for x in lane_errors_m(frame, DASHCAM, truth.track.at(frame.stamp_ns), true_points)
        ]
        result[name] = {
            "frames": len(truth.frame_stamps_ns),
            "used": len(used),
            "lanes": len(errors_m),
            "error_m": round(float(np.mean(errors_m)), 3) if errors_m else None,
            "wrong_lanes": sum(error_m > _RIGHT_M for error_m in errors_m),
        }
        advance()
    write_page(out)
    return result


def lane_errors_m(frame: LabelledFrame, camera: Camera, world_from_base: Pose, true_points: Array) -> list[float]:
    """For each lane, the mean gap in the picture to the nearest true line, as metres at that line's depth."""
    in_camera = (world_from_base @ camera.base_from_camera).inverse().apply(true_points)
    in_camera = in_camera[(in_camera[:, 2] > 1) & (in_camera[:, 2] < 3 * _SCORED_M)]
    tree, errors_m = KDTree(camera.lens.project(in_camera)), []
    for lane in frame.slotted:
        gaps_px, nearest = tree.query(lane.points)
        depths_m = in_camera[nearest, 2]
        if (scored := depths_m <= _SCORED_M).any():
            errors_m.append(float(np.mean((gaps_px * depths_m)[scored]) / camera.lens.fx))
    return errors_m
