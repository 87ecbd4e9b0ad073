from dataclasses import replace

import numpy as np
import pytest

from bev_fusion.stage import FusionSettings, FusionStage
from lanestack_core.health.picture_check import BLINDED, FROZEN

from .synthetic_drive import Drive


def nan(lanes):
    return replace(lanes, lanes=tuple(replace(lane, points=lane.points * np.nan) for lane in lanes.lanes))


def fuse(drive, frames, spoil=lambda index, lanes: lanes, odometry=lambda index: index):
    """Each frame's scene and errors, at 36 Hz. `odometry` says which sample comes before a frame."""
    stage, results = FusionStage(FusionSettings()), []
    for index in frames:
        if (sample := odometry(index)) is not None:
            stage.add_odometry(drive.odometry(sample / 36))
        results.append((stage.process(spoil(index, drive.lanes(index / 36))), stage.errors("/odom")))
    return *zip(*results, strict=True), stage


@pytest.mark.parametrize(
    ("spoil", "first_blind", "cause"),
    [
        (nan, 13, "NaN"),
        (lambda lanes: replace(lanes, lanes=(), fault=BLINDED), 13, "blinded"),
        (lambda lanes: replace(lanes, fault=FROZEN), 10, "frozen"),
    ],
)
def test_lines_are_withheld_while_the_camera_is_faulty_and_come_back_with_their_ids(spoil, first_blind, cause):
    scenes, errors, _ = fuse(Drive(), range(22), lambda index, lanes: spoil(lanes) if 10 <= index < 20 else lanes)
    assert [index for index, scene in enumerate(scenes) if not scene.lines] == list(range(first_blind, 20))
    assert cause in errors[19][0]
    assert ([line.id for line in scenes[20].lines], errors[20]) == ([1, 2, 3, 4], [])
    assert all(np.isfinite(line.points).all() for scene in scenes for line in scene.lines)


@pytest.mark.parametrize(("speed", "odometry"), [(0.001, lambda index: index), (20, lambda index: None)])
def test_a_picture_may_stand_still_unless_the_car_is_known_to_move(speed, odometry):
    scenes, errors, _ = fuse(Drive(speed=speed), range(10), lambda _, lanes: replace(lanes, fault=FROZEN), odometry)
    assert all(scene.lines for scene in scenes)
    assert not any(errors)


def test_a_late_frame_gets_a_scene_of_its_own_stamp_and_changes_nothing():
    drive = Drive(curvature=lambda s: 0 * s + 0.005)
    plain, _, _ = fuse(drive, [*range(8), 9, 10])
    scenes, _, stage = fuse(drive, [*range(8), 9, 8, 10])
    np.testing.assert_array_equal(scenes[-1].lines[1].points, plain[-1].lines[1].points)
    assert scenes[-2].stamp_ns == drive.lanes(8 / 36).stamp_ns
    assert scenes[-2].lines[1].points[0, 0] - scenes[-3].lines[1].points[0, 0] == pytest.approx(20 / 36, abs=0.02)
    assert stage.warnings == ["odometry comes out of order", "frames come out of order"]


@pytest.mark.parametrize("lag", [0, 7])
def test_odometry_is_stale_a_tenth_of_a_second_after_it_stops_but_not_for_lagging(lag):
    scenes, errors, _ = fuse(Drive(), range(10, 30), odometry=lambda index: index - lag if index < 20 else None)
    states = [scene.odometry_state for scene in scenes]
    assert states == ["measured"] * 13 + ["stale"] * 7
    assert errors[-1] == ["the odometry on /odom is stale"]
