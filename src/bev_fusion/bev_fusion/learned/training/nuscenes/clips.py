"""Stretches of key frames as clips."""

import math
import pickle
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch

from bev_fusion.learned.develop import develop
from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.layout import PATH_STEP_S, PATH_STEPS, UNLABELLED, Size
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.training.clip import Clip, Examples
from bev_fusion.learned.training.labels import box_labels, lane_labels
from bev_fusion.learned.training.nuscenes.lidar import log_ranges, occupancy_labels, read_sweep
from bev_fusion.learned.training.nuscenes.road_map import RoadMap, read_road_map
from bev_fusion.learned.training.nuscenes.tables import KeyFrame, Recording, find_tables, read_recordings
from bev_fusion.learned.training.outlines import outlined
from bev_fusion.learned.views import MAX_CAMERAS, View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.picture_file import read_picture

HostClip = tuple[list[Instant], dict[str, Array]]


class NuScenes:
    """The tables are read once, and left in `scratch` scene by scene, so that a worker loads only what it needs."""

    def __init__(
        self, folder: Path, names: set[str] | None, scratch: Path, size: Size, frames: int, seed: list[int]
    ) -> None:
        tables = find_tables(folder)
        recordings = read_recordings(tables, names)
        self.scenes, self._root = len(recordings), tables.resolve().parent
        self._scratch, self._size, self._frames, self._seed = scratch, size, frames, seed
        counts = {
            sum(bool(each.lens) for each in frame.captures.values())
            for recording in recordings
            for frame in recording.frames
        }
        if len(counts) > 1 or max(counts) > MAX_CAMERAS:
            raise InputError(tables, f"every key frame needs the same number of cameras, and at most {MAX_CAMERAS}")
        for index, recording in enumerate(recordings):
            _road_map(self._root, recording.location)
            (scratch / f"{index}.pickle").write_bytes(pickle.dumps(recording))

    def prepare(self, number: int) -> list[HostClip]:
        dice = np.random.default_rng([*self._seed, number])
        recording: Recording = pickle.loads((self._scratch / f"{dice.integers(self.scenes)}.pickle").read_bytes())
        count, road_map = min(self._frames, len(recording.frames)), _road_map(self._root, recording.location)
        chosen = np.arange(count) + dice.integers(len(recording.frames) - count + 1)
        rows = [self._example(recording.frames, index, road_map, dice) for index in chosen]
        instants = _instants(recording.frames)
        return [
            ([instants[index] for index in chosen], {name: np.stack([row[name] for row in rows]) for name in rows[0]})
        ]

    def _example(
        self, frames: list[KeyFrame], index: int, road_map: RoadMap, dice: np.random.Generator
    ) -> dict[str, Array]:
        size, frame, pose = self._size, frames[index], frames[index].world_from_base
        lights, views, origin, points = [], [], np.zeros(3), np.zeros((0, 3))
        for channel, capture in frame.captures.items():
            if capture.lens:
                camera, picture = (
                    Camera(channel, capture.lens, pose.inverse() @ capture.world_from_sensor),
                    read_picture(capture.file),
                )
                if picture.shape[:2] != (capture.lens.height, capture.lens.width):
                    raise InputError(
                        capture.file, f"is not {capture.lens.width}×{capture.lens.height}, as its table says"
                    )
                lights.append(develop(Frame(0, picture), camera, size).half().numpy())
                views.append(View.of(camera))
            elif capture.file.exists():  # the cameras' files can be had without the lidar's
                origin, points = read_sweep(capture, pose.inverse())
        lanes = road_map.lanes_around(pose, size)
        labels = _boxes(frames, index, size) | lane_labels(lanes, *Tokeniser(size).tokenise(lanes), size)
        labels["lane_attributes"][:], labels["drivable"] = UNLABELLED, road_map.drivable(pose, size)
        return {
            "light": np.stack(lights),
            "views": np.stack([view.vector for view in views]),
            "navigation": NavigationMap().raster(pose, size),
            "pixel_classes": np.full((len(views), size.view_height // 4, size.view_width // 4), UNLABELLED, np.uint8),
            "log_ranges": log_ranges(points, views, size),
            **labels,
            **occupancy_labels(origin, points, labels, size, dice),
        }


def on_device(clips: Sequence[HostClip], device: torch.device) -> list[Clip]:
    def examples(arrays: dict[str, Array]) -> Examples:
        there = {name: torch.from_numpy(each).to(device) for name, each in arrays.items()}
        shown = outlined(there["boxes"], there["box_known"], there["views"], there["log_ranges"].shape[2:])
        return Examples(**there, pixel_boxes=shown)

    return [Clip(instants, examples(arrays)) for instants, arrays in clips]


_road_map = lru_cache(maxsize=4)(read_road_map)


def _instants(frames: list[KeyFrame]) -> list[Instant]:
    times = np.array([frame.time_s - frames[0].time_s for frame in frames])
    x, y, _ = np.transpose([frame.world_from_base.translation for frame in frames])
    yaws = np.unwrap([frame.world_from_base.yaw for frame in frames])
    speeds = np.gradient(x, times) * np.cos(yaws) + np.gradient(y, times) * np.sin(yaws)
    columns = times, x, y, yaws, speeds, np.gradient(speeds, times), np.gradient(yaws, times)
    return [Instant(*row) for row in np.column_stack(columns).tolist()]


def _boxes(frames: list[KeyFrame], index: int, size: Size) -> dict[str, Array]:
    now, base_from_world = frames[index], frames[index].world_from_base.inverse()
    boxes = {token: base_from_world @ box.world_from_box for token, box in now.boxes.items()}
    tokens = sorted(boxes, key=lambda token: float(np.hypot(*boxes[token].translation[:2])))[: size.objects]
    rows, futures = [], []
    for token in tokens:
        track = [frame for frame in frames if token in frame.boxes]
        times = np.array([frame.time_s - now.time_s for frame in track])
        places = base_from_world.apply(np.array([frame.boxes[token].world_from_box.translation for frame in track]))[
            :, :2
        ]
        here = int(np.abs(times).argmin())
        velocity = np.gradient(places, times, axis=0)[here] if len(track) > 1 else (math.nan, math.nan)
        rows.append([*places[here], *now.boxes[token].size, boxes[token].yaw, *velocity])
        later = PATH_STEP_S * np.arange(1, PATH_STEPS + 1)
        futures.append(np.transpose([np.interp(later, times, axis - axis[here], right=np.nan) for axis in places.T]))
    classes = np.array([now.boxes[token].label for token in tokens], int)
    labels = box_labels(np.reshape(rows, (-1, 8)), classes, np.reshape(futures, (-1, PATH_STEPS, 2)), size)
    known = [now.boxes[token].is_seen for token in tokens]
    return labels | {"box_known": np.array(known + [False] * (size.objects - len(known)))}
