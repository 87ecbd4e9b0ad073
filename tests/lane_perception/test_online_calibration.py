"""A textured, marked road under a camera whose true mount is known. `lanestack eval calibration` uses the simulator."""

import math
from dataclasses import replace
from functools import cache

import cv2
import numpy as np
import pytest

from camera_ingest.sources import Capture
from lane_perception.online_calibration import OnlineCalibration
from lane_perception.online_calibration.thumbnail import Thumbnail
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_cli.rigs.mount_fit import fit_mount
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.rig import RigMount

LENS = Lens.from_field_of_view(240, 150, math.radians(65))
SPEED_MPS, STEP_S = 9.0, 0.2


def camera_at(pitch_deg=4.0, yaw_deg=0.0, height_m=1.4):
    return Camera("front", LENS, mount(1.8, 0, height_m, 0, math.radians(pitch_deg), math.radians(yaw_deg)))


@cache
def texture():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(512, 512)).astype("f4"), (0, 0), 2)
    return (128 + 40 * noise / noise.std()).clip(0, 255).astype(np.uint8)


def frame_at(stamp_ns, camera, world_from_base):
    """Ground to 40 m, and a sky with a pattern of its own."""
    origin = world_from_base.apply(camera.base_from_camera.translation)
    rays = camera.rays(np.dstack(np.meshgrid(np.arange(240), np.arange(150)))) @ world_from_base.rotation.T
    x, y, z = np.moveaxis(rays / np.linalg.norm(rays, axis=-1, keepdims=True), -1, 0)
    ranges = origin[2] / np.maximum(-z, 1e-3)
    ground = np.dstack([origin[0] + ranges * x, origin[1] + ranges * y]) * 12
    places = np.where(ranges[..., None] < 40, ground, np.dstack([np.arctan2(y, x), z]) * 200) % 512
    grey = cv2.remap(texture(), places.astype("f4"), None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return Frame(stamp_ns, np.dstack([grey] * 3))


def drive(true, seconds, curvature=1 / 150, speed=SPEED_MPS, drift=lambda t: 0.0, blank=False):
    """(frame, lanes, odometry) around a bend. `true` and `drift` give the camera and the car's offset by the time."""

    def place(along, aside):
        return 1j / curvature - 1j * (1 / curvature - aside) * np.exp(1j * curvature * along)

    def heading(t):
        return curvature * speed * t + math.atan2(drift(t + 0.01) - drift(t - 0.01), 0.02 * speed)

    for t in np.arange(0, seconds, STEP_S):
        here, stamp_ns, camera = place(speed * t, drift(t)), round(t * 1e9), true(t)
        pose, lanes = Pose.from_euler(here.real, here.imag, yaw=heading(t)), []
        for aside in (5.4, 1.8, -1.8):
            line = place(speed * t + np.geomspace(7, 40, 12), aside)
            points = pose.inverse().apply(np.column_stack([line.real, line.imag, np.zeros(12)]))
            lanes.append(Lane(1, camera.project(points)))
        grey = np.full((150, 240, 3), stamp_ns % 251, np.uint8)
        frame = Frame(stamp_ns, grey) if blank else frame_at(stamp_ns, camera, pose)
        yield frame, tuple(lanes), Odometry(stamp_ns, pose, speed, (heading(t + 0.01) - heading(t - 0.01)) / 0.02)


def follow(steps, given, online=None, with_lanes=True, with_odometry=True):
    """The calibration, and the camera that it gave for each frame."""
    online, used = online or OnlineCalibration(), []
    for frame, lanes, odometry in steps:
        if with_odometry:
            online.add_odometry(odometry)
        used.append(online.corrected(frame, given))
        online.see(frame, LaneSet(frame.stamp_ns, used[-1], lanes if with_lanes else ()))
        online.measure()
    return online, used


def angles(camera):
    found = RigMount.of(camera.base_from_camera)
    return found.pitch_deg, found.yaw_deg


@pytest.mark.parametrize(("pitch", "yaw", "cue"), [(2, 2, "motion"), (-2, 2, "lanes"), (2, -2, "both")])
def test_two_degrees_are_recovered_in_a_bend_from_either_cue(pitch, yaw, cue):
    steps = drive(lambda t: camera_at(), 6, blank=cue == "lanes")
    online, used = follow(steps, camera_at(4 + pitch, yaw), with_lanes=cue != "motion")
    assert angles(used[-1]) == pytest.approx((4, 0), abs=0.2)
    assert online.warnings() == ["camera front does not point as its mount says: its rotation is corrected"]
    assert online.figures()["front/pitch_correction_deg"] == pytest.approx(-pitch, abs=0.2)


def test_a_camera_that_looks_back_is_corrected_by_motion():
    _, used = follow(drive(lambda t: camera_at(8, 160), 5), camera_at(10, 162))
    assert angles(used[-1]) == pytest.approx((8, 160), abs=0.7)  # the error has a part about x, which is left


@pytest.mark.parametrize("with_odometry", [True, False])
def test_a_right_mount_is_left_exactly_as_it_is_through_a_lane_change(with_odometry):
    given = camera_at()
    steps = drive(lambda t: given, 16, 1 / 900, 15, lambda t: 1.8 + 1.8 * math.tanh(t - 10), blank=True)
    online, used = follow(steps, given, with_odometry=with_odometry)
    assert all(camera is given for camera in used)
    assert online.warnings() == []


def test_a_car_that_stands_askew_teaches_nothing():
    given = camera_at()
    _, used = follow(drive(lambda t: camera_at(yaw_deg=5), 5, speed=0.0), given, with_odometry=False)
    assert used[-1] is given


def test_a_knock_is_reported_and_corrected_until_the_camera_is_turned_back():
    steps = list(drive(lambda t: camera_at(6, -2) if 6 <= t < 14 else camera_at(), 22, blank=True))
    online, _ = follow(steps[:30], camera_at())
    assert online.warnings() == []
    _, used = follow(steps[30:70], camera_at(), online)
    assert online.warnings()[0].startswith("camera front has been knocked")
    assert angles(used[-1]) == pytest.approx((6, -2), abs=0.2)
    _, used = follow(steps[70:], camera_at(), online)
    assert (online.warnings(), angles(used[-1])) == ([], (4, 0))


def test_a_frozen_picture_teaches_nothing():
    steps, given = list(drive(lambda t: camera_at(), 4, blank=True)), camera_at(6)
    frozen = [(replace(frame, pixels=steps[0][0].pixels), lanes, odometry) for frame, lanes, odometry in steps]
    assert follow(frozen, given)[1][-1] is given


@pytest.mark.parametrize("seed", range(6))
def test_noise_moves_no_mount_whatever_the_camera_and_the_odometry(seed):
    rng = np.random.default_rng(seed)
    lens = [LENS, Lens(240, 150, 60, 60, 120, 75, "equidistant"), Lens(240, 150, 150, 150, 120, 75, distortion=(-0.5,))]
    given, steps = Camera("front", lens[seed % 3], mount(1, 0, 1.4, *rng.uniform(-3, 3, 3) * (seed > 2))), []
    for stamp_ns in range(0, 3 * 10**9, 2 * 10**8):
        odometry = Odometry(stamp_ns, Pose(), *rng.choice([10, 10, 10, -5, 1e30, math.nan], 2))
        lanes = tuple(Lane(1, points) for points in rng.uniform(-50, 300, (3, 5, 2)))
        steps.append((Frame(stamp_ns, rng.integers(0, 256, (150, 240, 3), np.uint8)), lanes, odometry))
    assert follow(steps, given)[1][-1] is given


def test_stamps_that_go_back_start_afresh():
    steps, given = list(drive(lambda t: camera_at(), 4, blank=True)), camera_at(6)
    online, used = follow(steps, given)
    assert used[-1] is not given
    assert follow(steps[:1], given, online)[1] == [given]


@pytest.mark.parametrize(
    ("encoding", "row"), [("bayer_rggb16", [1, 9]), ("bayer_grbg12p", [9, 1, 0]), ("bayer_bggr10p", [1, 9, 1, 9, 0])]
)
def test_a_raw_frames_thumbnail_holds_only_green(encoding, row):
    assert set(Thumbnail.of(Frame(0, np.tile(np.uint8(row), (64, 32)), encoding)).green.flat) == {9}


@pytest.fixture
def stage(monkeypatch):
    """With a stand-in for the network, which finds no lane and keeps the views that it is given."""

    class Runtime:
        warnings, views = (), []

        def detect(self, shots):
            self.views += [shot.view for shot in shots]
            return [()] * len(shots)

    monkeypatch.setattr("lane_perception.stage.open_runtime", lambda *_: Runtime())
    return LaneStage(LaneSettings()), Runtime.views


def test_the_correction_reaches_the_warp_the_lanes_and_the_warnings(stage):
    stage, views = stage
    for frame, _, odometry in drive(lambda t: camera_at(), 3):
        stage.add_odometry(odometry)
        found = stage.process(frame, camera_at(7))
    horizons = [camera_at().rays(view.to_source(np.array([400.0, 48])))[2] for view in (views[0], views[-1])]
    assert np.degrees(horizons) == pytest.approx([3, 0], abs=0.3)
    assert angles(found.camera) == pytest.approx((4, 0), abs=0.2)
    assert "does not point as its mount says" in stage.warnings[0]


def test_a_drive_with_odometry_gives_pitch_yaw_and_height_without_any_mount(stage):
    unknown = Camera.with_assumptions("front", 240, 150, LENS)
    steps = drive(lambda t: camera_at(3, -2, 1.6), 8, speed=5.0)
    fit = fit_mount((Capture(frame, unknown, (odometry,)) for frame, _, odometry in steps), stage[0], 60, 0)
    assert angles(replace(unknown, base_from_camera=fit.base_from_camera)) == pytest.approx((3, -2), abs=0.2)
    assert (fit.base_from_camera.translation[2], fit.height_from) == (pytest.approx(1.6, abs=0.05), "odometry")
