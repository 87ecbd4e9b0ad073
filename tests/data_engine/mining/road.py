"""A straight road, and a car that drives along it at 10 m/s."""

import cv2
import numpy as np

from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.trajectory import Trajectory

CAMERA = Camera("front", Lens(320, 180, 250.0, 250.0, 159.5, 89.5), mount(1.8, 0, 1.4, pitch=0.05))
LINES_M = (5.4, 1.8, -1.8)
STEP_NS = 100_000_000


def line(left_m, reach_m=60):
    return np.column_stack([np.linspace(5, reach_m, 111), np.full(111, left_m), np.zeros(111)])


def lanes_at(stamp_ns, lefts_m=LINES_M):
    return LaneSet(stamp_ns, CAMERA, tuple(Lane(0.9, CAMERA.project(line(left_m))) for left_m in lefts_m))


def odometry_at(stamp_ns, left_m=0.0, speed_mps=10.0):
    return Odometry(stamp_ns, Pose.from_euler(stamp_ns * 1e-9 * speed_mps, left_m), speed_mps)


def straight_plan(stamp_ns):
    t = np.linspace(0, 4, 21)
    return Trajectory(stamp_ns, "ok", "", t, 10 * t, 0 * t, 0 * t, 10 + 0 * t, 0 * t, 0 * t)


def frame_at(stamp_ns, lefts_m=LINES_M, grey=80):
    pixels = np.full((180, 320, 3), grey, np.uint8)
    pixels[:77] = 220, 190, 160
    for left_m in lefts_m:
        outline = np.vstack([line(left_m - 0.08), line(left_m + 0.08)[::-1]])
        cv2.fillPoly(pixels, [np.rint(CAMERA.project(outline) * 16).astype(np.int32)], (235,) * 3, cv2.LINE_AA, 4)
    return Frame(stamp_ns, pixels)
