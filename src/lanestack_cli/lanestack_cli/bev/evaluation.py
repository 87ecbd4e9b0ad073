"""`lanestack eval bev`: raw frames of new worlds through the deployed runtime, whole and with something taken away."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bev_fusion.ego_motion import Step
from bev_fusion.learned.lane_graph.scores import Graph
from bev_fusion.learned.layout import OBJECT_LABELS, Size
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.runtime import BevRuntime, DeviceName, Shot
from bev_fusion.objects.settings import ObjectSettings
from bev_fusion.objects.tracker import ObjectTracker
from drive_sim.bev_data.classes import REMEMBERED_S, VOXEL_OF, voxel_grid
from drive_sim.bev_data.drives import Drive, Moment, open_drive
from drive_sim.bev_data.rigs import knocked, usual_rig
from drive_sim.cameras import Conditions, SimulatedRig
from drive_sim.generate.dice import Dice
from drive_sim.truth import DenseTruth
from lanestack_cli.bev.pictures import write_picture
from lanestack_cli.bev.scores import Tally, Truth

WHOLE, FORGETFUL, ONE_DEAD, KNOCKED, GUIDED = "", "without_memory", "one_camera_dead", "mounts_off", "with_map"
_TICKS, _SCORED_EVERY, _KNOCK_DEG = 2, 3, 0.5
_COMPARED = ("drivable_iou", "vehicle_iou", "lane_f1", "connection_accuracy", "hidden_recall", "prediction_error_m")


def evaluate(
    model: Path,
    device: DeviceName,
    seeds: Sequence[int],
    frames: int,
    scale: float,
    pictures: Path | None = None,
    advance: Callable[[], None] = lambda: None,
) -> dict[str, Any]:
    """Frames are 0.2 s apart. The last of a drive is scored, and every third before it but the first."""
    with ExitStack() as stack:
        trials = WHOLE, FORGETFUL, ONE_DEAD, KNOCKED, GUIDED
        runtimes = {
            trial: stack.enter_context(closing(BevRuntime(model, device, len(usual_rig())))) for trial in trials
        }
        size = runtimes[WHOLE].size
        trackers: dict[str, ObjectTracker] = {}
        tallies = {trial: Tally(size) for trial in trials}
        for seed in seeds:
            with open_drive(f"score {seed}", frames, _TICKS, size) as drive:
                for index, (moment, shots, truth) in enumerate(watch(drive, seed, size, device, scale)):
                    for trial, runtime in runtimes.items():
                        if index == 0 or trial == FORGETFUL:
                            runtime.forget()
                            trackers[trial] = ObjectTracker(ObjectSettings())
                        navigation = drive.navigation.raster(moment.odom_from_base, size) if trial == GUIDED else None
                        percept = runtime.process(_spoiled(shots, trial, seed), moment.instant, navigation)
                        percept = _tracked(percept, trackers[trial], drive.moments[max(index - 1, 0)], moment)
                        if index and (frames - 1 - index) % _SCORED_EVERY == 0:
                            tallies[trial].add(percept, truth)
                            if trial == WHOLE:
                                tallies[trial].add_voxels(runtime.voxels()[0], truth)
                        if pictures and trial == WHOLE and index == frames - 1:
                            write_picture(
                                pictures / f"seed-{seed}.png", shots, percept, runtime.voxels()[0], size, truth
                            )
            advance()
    results = {trial: tally.result() for trial, tally in tallies.items()}
    others = {trial: {name: result[name] for name in _COMPARED} for trial, result in results.items() if trial}
    return (
        results[WHOLE] | others | {"episodes": len(seeds), "reach_m": size.reach_m, "backend": runtimes[WHOLE].backend}
    )


def watch(
    drive: Drive, seed: int, size: Size, device: DeviceName, scale: float
) -> Iterator[tuple[Moment, list[Shot], Truth]]:
    rig = SimulatedRig(drive.world, usual_rig(), Conditions.random(seed, ordinary=True), seed, device, scale)
    labeller, seen_s = DenseTruth(drive.world, rig.cameras, voxel_grid(size), device, scale), dict[int, float]()
    for moment in drive.moments:
        where = moment.time_s, moment.world_from_base, moment.actors
        frames, labels = rig.frames(round(moment.time_s * 1e9), *where), labeller.labels(*where)
        boxes, seen = labels.boxes, np.sum([camera.box_pixels for camera in labels.cameras], axis=0) > 0
        seen_s |= {box.id: moment.time_s for box, shows in zip(boxes, seen, strict=True) if shows}
        rows = [
            [*box.base_from_box.translation[:2], *box.size, box.base_from_box.yaw, *box.velocity[:2]] for box in boxes
        ]
        truth = Truth(
            VOXEL_OF[labels.ground_class],
            labels.ground_height,
            VOXEL_OF[labels.occupancy],
            np.any([camera.seen_voxels for camera in labels.cameras], axis=0),
            np.reshape(rows, (-1, 8)),
            np.array([OBJECT_LABELS.index(box.label) for box in boxes], int),
            drive.futures(moment, [box.id for box in boxes]),
            seen,
            np.array([moment.time_s - seen_s.get(box.id, -math.inf) <= REMEMBERED_S for box in boxes], bool),
            Graph(moment.lanes, size.reach_m),
        )
        yield moment, list(zip(frames, rig.cameras, strict=True)), truth


def _tracked(percept: Percept, tracker: ObjectTracker, before: Moment, now: Moment) -> Percept:
    """With the objects that the planner would get."""
    moved, time_s = before.odom_from_base.inverse() @ now.odom_from_base, now.instant.time_s
    forward_m, left_m, _ = moved.translation.tolist()
    step = Step(time_s - before.instant.time_s, forward_m, left_m, moved.yaw, now.instant.speed_mps, measured=True)
    return replace(percept, objects=list(tracker.process(round(time_s * 1e9), step, None, percept.objects, True)))


def _spoiled(shots: list[Shot], trial: str, seed: int) -> list[Shot]:
    """From seed to seed, the cameras take turns to be dead."""
    if trial == ONE_DEAD:
        return [shot for index, shot in enumerate(shots) if index != seed % len(shots)]
    if trial == KNOCKED:
        dice = Dice(f"knock {seed}")
        return [
            (frame, replace(each, base_from_camera=knocked(each.base_from_camera, dice, _KNOCK_DEG, 0)))
            for frame, each in shots
        ]
    return shots
