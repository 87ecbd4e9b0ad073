"""Unbroken runs of a label folder's listed instants, as clips."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from bev_fusion.learned.develop import develop
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.layout import UNLABELLED, VOXEL_M, Size, Voxel
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.training.clip import PROBES
from bev_fusion.learned.training.nuscenes.clips import HostClip
from bev_fusion.learned.training.nuscenes.lidar import log_ranges
from bev_fusion.learned.training.recorded.format import LIST_FILE, LabelledDrive, LabelledInstant, Shot
from bev_fusion.learned.training.recorded.lanes import mapped_lane_labels
from bev_fusion.learned.training.recorded.road import Road
from bev_fusion.learned.training.recorded.road_users import road_user_labels
from bev_fusion.learned.views import UNSEEN, View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.picture_file import read_picture
from lanestack_core.yaml_file import describe

_CLEAR_M = (0.5, 2.0)  # above a lane


def is_label_folder(folder: Path) -> bool:
    return (folder / LIST_FILE).is_file()


class RecordedDrives:
    """An instant with fewer cameras than another has the rest as lost frames."""

    def __init__(self, folder: Path, size: Size, frames: int, seed: list[int]) -> None:
        self._size, self._frames, self._seed, self._cameras = size, frames, seed, 0
        self._runs: list[tuple[Path, range]] = []
        for path, numbers in _read_list(folder / LIST_FILE).items():
            instants = _read_drive(path).instants
            listed = np.array([index for index, each in enumerate(instants) if each.number in numbers], int)
            if len(listed) < len(numbers):
                raise InputError(folder / LIST_FILE, f"names an instant that {path} does not have")
            runs = np.split(listed, 1 + np.flatnonzero(np.diff([instants[index].number for index in listed]) > 1))
            self._runs += [(path, range(run[0], run[-1] + 1)) for run in runs if len(run) > 1]
            self._cameras = max(self._cameras, *(len(instants[index].shots) for index in listed))
        if not self._runs:
            raise InputError(folder / LIST_FILE, "lists no two instants in a row")
        self.drives = len({path for path, _ in self._runs})

    def prepare(self, number: int) -> list[HostClip]:
        dice, lengths = np.random.default_rng([*self._seed, number]), np.array([len(run) for _, run in self._runs])
        path, run = self._runs[dice.choice(len(lengths), p=lengths / lengths.sum())]
        drive, chosen = _read_drive(path), run[dice.integers(max(len(run) - self._frames, 0) + 1) :][: self._frames]
        rows = [self._example(path.parent, drive, index, dice) for index in chosen]
        arrays = {name: np.stack([row[name] for row in rows]) for name in rows[0]}
        return [(_motion([drive.instants[index] for index in chosen]), arrays)]

    def _example(self, folder: Path, drive: LabelledDrive, index: int, dice: np.random.Generator) -> dict[str, Array]:
        size, now = self._size, drive.instants[index]
        road = Road(drive.lanes, now.map_from_base.pose().inverse(), size)
        drivable = road.drivable()
        heights = road.heights(drivable)
        ground = np.dstack([size.centres(VOXEL_M), np.nan_to_num(heights)])

        light = np.full((self._cameras, 3, size.view_height, size.view_width), UNSEEN, np.float16)
        ranges = np.full((self._cameras, size.view_height // 8, size.view_width // 8), np.nan, np.float32)
        views, bare = [], np.zeros(drivable.shape, bool)
        for row, shot in enumerate(now.shots):
            camera = Camera(shot.camera, shot.lens, shot.base_from_camera.pose())
            views.append(View.of(camera))
            light[row] = develop(Frame(0, _picture(folder / shot.picture, shot)), camera, size).numpy()
            unmasked = _unmasked(folder, shot, camera.project(ground))
            bare |= unmasked
            ranges[row] = log_ranges(ground[unmasked & (drivable == 1)], views[-1:], size)[0]

        labels = road_user_labels(drive.instants[index:], bare, size) | mapped_lane_labels(road, drivable, size)
        return {
            "light": light,
            "views": np.stack([view.vector for view in (views * self._cameras)[: self._cameras]]),
            "navigation": NavigationMap().raster(now.map_from_base.pose(), size),
            "pixel_classes": np.full((len(light), size.view_height // 4, size.view_width // 4), UNLABELLED, np.uint8),
            "log_ranges": ranges,
            "ground": heights.astype(np.float16),
            "drivable": drivable,
            **labels,
            **_probes(ground, drivable == 1, bare, labels, dice),
        }


def _read_list(path: Path) -> dict[Path, set[int]]:
    listed = defaultdict(set)
    for number, line in enumerate(path.read_text(encoding="utf-8-sig", errors="replace").splitlines(), 1):
        match line.split():
            case [file, instant] if instant.isdecimal():
                listed[path.parents[1] / file].add(int(instant))
            case [_, *_]:
                raise InputError(path, f"line {number} is not a drive's file and the number of an instant")
    return listed


def _read_drive(path: Path) -> LabelledDrive:
    return _parsed(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=4)
def _parsed(path: Path, _changed_ns: int) -> LabelledDrive:
    try:
        return LabelledDrive.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise InputError(path, describe(error, LabelledDrive)) from error


def _picture(path: Path, shot: Shot) -> Array:
    if (picture := read_picture(path)).shape[:2] != (shot.lens.height, shot.lens.width):
        raise InputError(path, f"is not {shot.lens.width}×{shot.lens.height}, as its labels say")
    return picture


def _unmasked(folder: Path, shot: Shot, pixels: Array) -> Array:
    """Which of (X, Y, 2) pixels are in the picture, and known to show no road user."""
    covered = np.asarray(((pixels >= 0) & (pixels <= (shot.lens.width - 1, shot.lens.height - 1))).all(axis=-1))
    unmasked = np.zeros_like(covered)
    if shot.mask:
        columns, rows = np.rint(pixels[covered]).astype(int).T
        unmasked[covered] = _picture(folder / shot.mask, shot)[rows, columns, 0] == 0
    return unmasked


def _probes(
    ground: Array, in_lane: Array, bare: Array, labels: dict[str, Array], dice: np.random.Generator
) -> dict[str, Array]:
    """Half lie on the road, and half above it: within a known box, or in the open where the road is seen `bare`."""
    box = labels["box_cells"].astype(int) - 1
    in_box = (box >= 0) & labels["box_known"][box] & (labels["box_classes"][box] > 0)
    candidates = np.argwhere(in_lane | in_box) if (in_lane | in_box).any() else np.zeros((1, 2), int)
    cells, is_above = tuple(candidates[dice.integers(len(candidates), size=PROBES)].T), np.arange(PROBES) % 2 == 1
    box, in_box, in_lane, probes = box[cells], in_box[cells], in_lane[cells], ground[cells]
    _, _, _, _, height_m, _, *velocity = labels["boxes"][box].T
    probes[:, :2] += VOXEL_M * (dice.random((PROBES, 2)) - 0.5)
    probes[:, 2] += is_above * np.where(
        in_box, dice.uniform(0.3, 0.9, PROBES) * height_m, dice.uniform(*_CLEAR_M, PROBES)
    )
    classes = np.select(
        [is_above & in_box, is_above & in_lane & bare[cells] & (box < 0), ~is_above & in_lane],
        [Voxel.CAR - 1 + labels["box_classes"][box], Voxel.FREE, Voxel.ROAD],
        UNLABELLED,
    )
    return {
        "probes": probes.astype(np.float32),
        "probe_classes": classes.astype(np.uint8),
        "probe_flow": (np.transpose(velocity) * (is_above & in_box)[:, None]).astype(np.float32),
    }


def _motion(instants: Sequence[LabelledInstant]) -> list[Instant]:
    times = np.array([each.stamp_ns - instants[0].stamp_ns for each in instants]) * 1e-9
    poses = [each.map_from_base.pose() for each in instants]
    (x, y, _), yaws = np.transpose([pose.translation for pose in poses]), np.unwrap([pose.yaw for pose in poses])
    speeds = np.gradient(x, times) * np.cos(yaws) + np.gradient(y, times) * np.sin(yaws)
    columns = times, x, y, yaws, speeds, np.gradient(speeds, times), np.gradient(yaws, times)
    return [Instant(*row) for row in np.column_stack(columns).tolist()]
