"""A flat plain with a texture that never repeats, and drives over it: as bags, or as if already reconstructed."""

from contextlib import closing
from functools import cache

import cv2
import numpy as np

from data_engine.mapping.passage import Passage, ground_of
from data_engine.mapping.reconstruct import Reconstruction
from data_engine.mapping.ribbon import Ribbon, offsets_within
from data_engine.mapping.sightings import Sightings
from data_engine.mapping.spine import STEP_M, spine_of
from data_engine.mapping.surface import Surface
from data_engine.odometry.estimate import Motion
from data_engine.odometry.pose_track import PoseTrack
from lanestack_cli.recording.bag import DriveBag
from lanestack_core import polyline
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.imu import GRAVITY_MPS2, Imu
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

LENS = Lens(320, 200, 240.0, 240.0, 159.5, 99.5)
FRONT = Camera("front", LENS, mount(1.5, 0, 1.4, pitch=0.15))
REAR = Camera("rear", LENS, mount(-0.8, 0, 1.0, pitch=0.2, yaw=np.pi))
CORNER_M, CELL_M = -30.0, 0.1


@cache
def texture(seed=0):
    noise = np.random.default_rng(seed).standard_normal((1800, 1800), np.float32)
    return cv2.GaussianBlur(noise, (0, 0), 1.2) * 0.5


def shades(picture, places):
    return cv2.remap(picture, ((places - CORNER_M) / CELL_M).astype(np.float32), None, cv2.INTER_LINEAR)


def painted(lines, seed=0):
    picture = texture(seed).copy()
    cv2.polylines(
        picture, [np.rint((line - CORNER_M) / CELL_M * 16).astype(np.int32) for line in lines], False, 1.2, 1, 8, 4
    )
    return picture


def film(path, speeds_mps, turn_radps=0.08, cameras=(FRONT,), wheel_scale=1.0, gyro_bias=0.0, mud=False):
    """A bag with a frame for each speed, at 10 Hz, and 50 Hz of wheels and IMU. Returns the true poses."""
    speeds = np.interp(np.arange(5 * len(speeds_mps) - 4) / 5, np.arange(len(speeds_mps)), speeds_mps)
    turns, forces = turn_radps * speeds / 10, np.gradient(speeds) * 50
    true, reckoned, poses = Pose(), Pose(), []
    pixels = np.dstack(np.meshgrid(np.arange(LENS.width), np.arange(LENS.height)))
    grounds = [np.nan_to_num(camera.ground_points(pixels), nan=-1e3) for camera in cameras]
    with closing(DriveBag(path, cameras[0].name)) as bag:
        for tick, (speed, turn, force) in enumerate(zip(speeds, turns, forces, strict=True)):
            if tick:
                step_m = (speed + speeds[tick - 1]) / 100
                true = true @ Pose.from_euler(step_m, step_m * turn / 100, yaw=turn / 50)
                reckoned = reckoned @ Pose.from_euler(step_m * wheel_scale, yaw=(turn + gyro_bias) / 50)
            stamp_ns = 10**9 + tick * 20_000_000
            poses.append(true)
            bag.add_odometry([Odometry(stamp_ns, reckoned, speed * wheel_scale, turn)])
            bag.add_imu(
                Imu(stamp_ns, np.array([0, 0, turn + gyro_bias]), np.array([force, speed * turn, GRAVITY_MPS2]))
            )
            for camera, ground in zip(cameras, grounds, strict=True) if tick % 5 == 0 else ():
                fading = np.clip(1.5 - np.linalg.norm(ground, axis=2) / 20, 0, 1)
                grey = 110 + 200 * fading * shades(texture(), ground @ true.rotation[:2, :2].T + true.translation[:2])
                if mud:
                    grey[110:170, 30:130] = 60 + 300 * texture(1)[:60, :100]
                frame = Frame(stamp_ns, cv2.cvtColor(grey.clip(0, 255).astype(np.uint8), cv2.COLOR_GRAY2BGR))
                bag.add_inputs(frame, camera, ()) if camera is cameras[0] else bag.add_other_camera(frame, camera)
    return PoseTrack.of(10**9 + np.arange(len(poses)) * 20_000_000, poses)


def reconstruction(name, places, picture, lines, drift_rad_per_m=0.0):
    """Of a drive along (N, 2) places, in a frame of its own, with odometry that veers. Also returns its true poses."""
    places = polyline.points_at(places, np.arange(0, polyline.stations(places)[-1], 2.0))
    yaws = np.angle(polyline.normals(places) @ (1, 1j) / 1j)
    true = [Pose.from_euler(*place, yaw=yaw) for place, yaw in zip(places, yaws, strict=True)]
    own, stamps_ns = [Pose()], np.arange(len(true)) * 200_000_000
    for index in range(1, len(true)):
        own.append(own[-1] @ true[index - 1].inverse() @ true[index] @ Pose.from_euler(yaw=2 * drift_rad_per_m))
    keyframes = PoseTrack.of(stamps_ns, own)
    spine, stations_m = spine_of(keyframes, 8)
    rows_m = np.arange(len(spine.points)) * STEP_M
    turns, shifts = np.array(
        [
            (np.exp(1j * (move := a @ b.inverse()).yaw), complex(*move.translation[:2]))
            for a, b in zip(true, own, strict=True)
        ]
    ).T
    turns, shifts = (np.interp(rows_m, stations_m, each)[:, None] for each in (turns, shifts))
    seen = shades(
        picture, ((spine.places(rows_m[:, None], offsets_within(7)) @ (1, 1j)) * turns + shifts)[..., None].view(float)
    )
    ribbon = Ribbon(spine, np.dstack([seen, seen, np.ones_like(seen)]).astype(np.float16))
    motion = Motion(keyframes, keyframes, np.empty((0, 5)), FRONT.base_from_camera, ("front", "wheels"), 1.0)
    ground = ground_of(keyframes, motion.ground)
    passage = Passage(motion, Surface.fit(spine.points, ground[:, :3], ground[:, 3]), ribbon, stations_m)
    sightings = Sightings.of((index, 2.0, _lanes(pose, lines)) for index, pose in enumerate(true))
    return Reconstruction(name, passage, sightings), PoseTrack.of(stamps_ns, true)


def _lanes(pose, lines):
    found = []
    for line in lines:
        points = pose.inverse().apply(np.column_stack([line, np.zeros(len(line))]))
        points = points[(points[:, 0] > 4) & (points[:, 0] < 22) & (np.abs(points[:, 1]) < 6)]
        if len(points) > 3 and np.ptp(points[:, 0]) > 2 * np.ptp(points[:, 1]):
            found.append(Lane(0.9, FRONT.project(points[np.argsort(points[:, 0])])))
    return LaneSet(0, FRONT, tuple(found))
