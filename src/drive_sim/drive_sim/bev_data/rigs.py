"""Rigs of one to eight cameras, pinhole and fisheye."""

import math
from dataclasses import replace
from functools import cache

from drive_sim.cameras.optics import camera_of, default_rig
from drive_sim.generate.dice import Dice
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose

_DEAD = (0.8, 0.15, 0.05)  # the chances that none, one and two of a rig's cameras are


@cache
def usual_rig() -> tuple[Camera, ...]:
    return tuple(map(camera_of, default_rig().cameras))


def random_rig(dice: Dice) -> list[Camera]:
    """Without those that are dead."""
    cameras = dice.choices([_usual, _ring, _fisheyes, _dashcam], [0.72, 0.15, 0.04, 0.09])[0](dice)
    dead = dice.choices(range(len(_DEAD)), _DEAD)[0]
    return dice.sample(cameras, max(len(cameras) - dead, 1))


def knocked(pose: Pose, dice: Dice, spread_deg: float, spread_m: float) -> Pose:
    turn = Pose.from_euler(0, 0, 0, *(dice.gauss(0, math.radians(spread_deg)) for _ in range(3)))
    return Pose(turn.rotation @ pose.rotation, pose.translation + [dice.gauss(0, spread_m) for _ in range(3)])


def _usual(dice: Dice) -> list[Camera]:
    spread = dice.choice([0.3, 1, 2])
    return [
        replace(each, base_from_camera=knocked(each.base_from_camera, dice, spread, spread / 20))
        for each in usual_rig()
    ]


def _ring(dice: Dice) -> list[Camera]:
    """On the roof."""
    count, height_m = dice.randint(4, 8), dice.uniform(1.4, 2.1)
    cameras = []
    for index in range(count):
        yaw = math.tau * index / count + dice.gauss(0, 0.05)
        lens = _pinhole(dice, min(360 / count * dice.uniform(1.02, 1.5), 110))
        pose = mount(1 + 0.8 * math.cos(yaw), 0.5 * math.sin(yaw), height_m, 0, dice.gauss(0.02, 0.04), yaw)
        cameras.append(Camera(f"ring_{index}", lens, pose))
    return cameras


def _fisheyes(dice: Dice) -> list[Camera]:
    """In the bumpers and under the mirrors, for parking."""
    focal = dice.uniform(290, 380)
    lens = Lens(960, 640, focal, focal, 479.5, 319.5, "equidistant")
    places = [(3.6, 0, 0.65), (2, 1, 1), (-1, 0, 0.9), (2, -1, 1)]
    poses = [mount(*place, 0, dice.uniform(0.1, 0.7), index * math.pi / 2) for index, place in enumerate(places)]
    return [Camera(f"fisheye_{index}", lens, knocked(pose, dice, 2, 0.07)) for index, pose in enumerate(poses)]


def _dashcam(dice: Dice) -> list[Camera]:
    pose = mount(dice.uniform(1, 2.2), dice.gauss(0, 0.2), dice.uniform(1.1, 1.9), 0, dice.gauss(0.02, 0.04))
    return [Camera("front", _pinhole(dice, dice.uniform(45, 110)), knocked(pose, dice, 1, 0))]


def _pinhole(dice: Dice, width_deg: float) -> Lens:
    return Lens.from_field_of_view(1280, dice.choice([400, 720, 720, 960]), math.radians(width_deg))
