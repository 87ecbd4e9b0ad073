"""A small folder in the layout of nuScenes. The car drives north behind another, towards a left turn."""

import json
import math

import cv2
import numpy as np

from lanestack_core.camera import mount
from lanestack_core.pose import Pose

FRAMES, SPEED_MPS, GAP_M = 4, 4.0, 10.0


def placed(pose):
    return {"translation": pose.translation.tolist(), "rotation": np.roll(pose.quaternion, 1).tolist()}


def write_nuscenes(folder):
    lens = [[60, 0, 64], [0, 60, 36], [0, 0, 1]]
    sensors = {
        "CAM_FRONT": mount(1.5, 0, 1.5),
        "CAM_BACK": mount(0, 0, 1.5, yaw=math.pi),
        "LIDAR_TOP": Pose.from_euler(z=2),
    }
    tables = {
        "log": [{"token": "log", "location": "town"}],
        "scene": [{"token": "scene", "name": "scene-0001", "log_token": "log"}],
        "category": [{"token": "car", "name": "vehicle.car"}],
        "instance": [{"token": "leader", "category_token": "car"}],
        "sensor": [
            {"token": name, "channel": name, "modality": "camera" if "CAM" in name else "lidar"} for name in sensors
        ],
        "calibrated_sensor": [
            {"token": name, "sensor_token": name, "camera_intrinsic": lens if "CAM" in name else [], **placed(pose)}
            for name, pose in sensors.items()
        ],
        **{name: [] for name in ("sample", "sample_data", "ego_pose", "sample_annotation")},
    }
    for name in ("v1.0-mini", "samples", "maps/expansion"):
        (folder / name).mkdir(parents=True)
    cv2.imwrite(
        str(folder / "samples/picture.jpg"), np.random.default_rng(0).integers(256, size=(72, 128, 3), dtype=np.uint8)
    )
    ground = [(x, y, -2, 0, 0) for x in np.arange(-18, 18, 0.7) for y in np.arange(-6, 6, 0.7)]
    np.array([*ground, *[(GAP_M - 1.7, 0, -1, 0, 0)] * 50], np.float32).tofile(folder / "samples/sweep.pcd.bin")
    for frame in range(FRAMES):
        token, time_us, y = f"sample {frame}", 1_532_402_927_000_000 + 500_000 * frame, 200 + SPEED_MPS * frame / 2
        own = {"sample_token": token, "timestamp": time_us}
        tables["sample"].append({"token": token, "scene_token": "scene", "timestamp": time_us})
        tables["ego_pose"].append({"token": token, **placed(Pose.from_euler(100, y, yaw=math.pi / 2))})
        box = {
            "size": [2, 4, 1.5],
            "visibility_token": "4",
            **placed(Pose.from_euler(100, y + GAP_M, 0.75, yaw=math.pi / 2)),
        }
        tables["sample_annotation"].append({"token": token, "instance_token": "leader", **own, **box})
        for name in sensors:
            file = {
                "filename": f"samples/{'picture.jpg' if 'CAM' in name else 'sweep.pcd.bin'}",
                "width": 128,
                "height": 72,
            }
            links = {"ego_pose_token": token, "calibrated_sensor_token": name, "is_key_frame": True}
            tables["sample_data"].append({"token": token + name, **own, **links, **file})
    for name, rows in tables.items():
        (folder / "v1.0-mini" / f"{name}.json").write_text(json.dumps(rows))

    corners = [(97, 100), (103, 100), (103, 300), (97, 300)]
    layers = {
        "node": [{"token": str(at), "x": x, "y": y} for at, (x, y) in enumerate(corners)],
        "polygon": [{"token": "road", "exterior_node_tokens": list("0123"), "holes": []}],
        "drivable_area": [{"token": "area", "polygon_tokens": ["road"]}],
        "lane_connector": [{"token": "turn"}],
        "connectivity": {
            "lane": {"incoming": [], "outgoing": ["turn"]},
            "turn": {"incoming": ["lane"], "outgoing": []},
        },
        "arcline_path_3": {
            "lane": [
                {"start_pose": [100, 100, math.pi / 2], "shape": "LSR", "radius": 999, "segment_length": [0, 108, 0]}
            ],
            "turn": [
                {
                    "start_pose": [100, 208, math.pi / 2],
                    "shape": "LSL",
                    "radius": 8,
                    "segment_length": [2 * math.pi, 0, 2 * math.pi],
                }
            ],
        },
    }
    (folder / "maps/expansion/town.json").write_text(json.dumps(layers))
    return folder
