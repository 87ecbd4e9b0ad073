"""The JSON tables, as scenes of key frames."""

import json
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bev_fusion.learned.layout import OBJECT_LABELS
from lanestack_core.errors import InputError
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose

_VERSIONS = ("v1.0-trainval", "v1.0-mini")
_LABELS = {"human": "pedestrian", "vehicle.car": "car", "vehicle.emergency.police": "car", "vehicle": "truck"}
_LABELS |= dict.fromkeys(("vehicle.bicycle", "vehicle.motorcycle"), "bicycle")


class Capture(NamedTuple):
    """Each sensor fires at its own time, from its own `world_from_sensor`. A lidar has no lens."""

    file: Path
    world_from_sensor: Pose
    lens: Lens | None


class Annotation(NamedTuple):
    label: int  # into OBJECT_LABELS
    world_from_box: Pose
    size: tuple[float, float, float]  # length, width and height
    is_seen: bool


@dataclass(frozen=True, eq=False)
class KeyFrame:
    time_s: float
    world_from_base: Pose
    captures: dict[str, Capture]  # by channel
    boxes: dict[str, Annotation]  # by instance


@dataclass(frozen=True, eq=False)
class Recording:
    location: str
    frames: list[KeyFrame]


def find_tables(folder: Path) -> Path:
    for tables in (folder, *(folder / version for version in _VERSIONS)):
        if (tables / "scene.json").is_file():
            return tables
    raise InputError(folder, f"has no scene.json, in itself or in {' or '.join(_VERSIONS)}")


def read_recordings(tables: Path, names: set[str] | None = None) -> list[Recording]:
    """The scenes of those `names`, or all. Files are named from the folder above `tables`."""
    scenes = _table(tables, "scene")
    with blamed_on(tables):
        if missing := (names or set()) - {scene["name"] for scene in scenes.values()}:
            raise InputError(tables / "scene.json", f"has no scene {min(missing)}")
        captures, boxes, frames = _captures(tables), _boxes(tables), defaultdict(list)
        for sample in sorted(_table(tables, "sample").values(), key=lambda each: each["timestamp"]):
            own = captures[sample["token"]]
            if any(capture.lens for capture, *_ in own.values()):
                _, pose, _ = min(own.values(), key=lambda each: abs(each[2] - sample["timestamp"]))
                by_channel = {channel: own[channel][0] for channel in sorted(own)}
                frames[sample["scene_token"]].append(
                    KeyFrame(sample["timestamp"] / 1e6, pose, by_channel, boxes[sample["token"]])
                )
        logs = _table(tables, "log")
        wanted = [
            scene
            for scene in scenes.values()
            if len(frames[scene["token"]]) > 1 and (not names or scene["name"] in names)
        ]
        if not wanted:
            raise InputError(tables, "has no scene with two or more key frames from cameras")
        return [Recording(logs[scene["log_token"]]["location"], frames[scene["token"]]) for scene in wanted]


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(path, f"lacks the key or token {error}") from error
    except (ValueError, TypeError, IndexError, AttributeError, RecursionError) as error:
        raise InputError(path, f"is not in the layout of nuScenes: {error}") from error


def _table(tables: Path, name: str) -> dict[str, Any]:
    with blamed_on(path := tables / f"{name}.json"):
        return {row["token"]: row for row in json.loads(path.read_bytes()) if row.get("is_key_frame", True)}


def _captures(tables: Path) -> dict[str, dict[str, tuple[Capture, Pose, int]]]:
    """By sample and channel, each with the car's pose and its time."""
    sensors, mounts, poses = (_table(tables, name) for name in ("sensor", "calibrated_sensor", "ego_pose"))
    found: dict[str, dict[str, tuple[Capture, Pose, int]]] = defaultdict(dict)
    for row in _table(tables, "sample_data").values():
        mount, lens = mounts[row["calibrated_sensor_token"]], None
        if (sensor := sensors[mount["sensor_token"]])["modality"] == "radar":
            continue
        if sensor["modality"] == "camera":
            (fx, _, cx), (_, fy, cy), _ = mount["camera_intrinsic"]
            lens = Lens(int(row["width"]), int(row["height"]), float(fx), float(fy), float(cx), float(cy))
        pose = _pose(poses[row["ego_pose_token"]])
        capture = Capture(tables.resolve().parent / row["filename"], pose @ _pose(mount), lens)
        found[row["sample_token"]][sensor["channel"]] = capture, pose, row["timestamp"]
    return found


def _boxes(tables: Path) -> dict[str, dict[str, Annotation]]:
    categories, instances = _table(tables, "category"), _table(tables, "instance")
    found: dict[str, dict[str, Annotation]] = defaultdict(dict)
    for row in _table(tables, "sample_annotation").values():
        name = categories[instances[row["instance_token"]]["category_token"]]["name"]
        if kinds := [kind for kind in _LABELS if f"{name}.".startswith(f"{kind}.")]:
            width, length, height = (max(float(side), 0.1) for side in row["size"])
            label, is_seen = OBJECT_LABELS.index(_LABELS[max(kinds, key=len)]), row["visibility_token"] != "1"
            found[row["sample_token"]][row["instance_token"]] = Annotation(
                label, _pose(row), (length, width, height), is_seen
            )
    return found


def _pose(row: dict[str, Any]) -> Pose:
    return Pose.from_quaternion(np.reshape(row["translation"], 3), np.roll(row["rotation"], -1))
