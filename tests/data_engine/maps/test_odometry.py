from itertools import islice

import cv2
import numpy as np
import pytest

from data_engine.drive import Drive
from data_engine.odometry.drift import drift_cm_per_m
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.reckoning import Reckoning
from lanestack_core.errors import InputError
from lanestack_core.imu import Imu
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

gtsam = pytest.importorskip("gtsam", reason="needs the engine extra")

from data_engine.odometry import estimate, factors  # noqa: E402

from .plain import FRONT, REAR, film  # noqa: E402


@pytest.fixture(scope="module")
def bend(tmp_path_factory):
    path = tmp_path_factory.mktemp("bend") / "bag"
    truth = film(path, np.linspace(10, 14, 26), wheel_scale=1.01, mud=True)
    return Drive(path), truth


@pytest.mark.parametrize("without", [(), ("imu",), ("wheels",), ("imu", "wheels")])
def test_any_sensors_give_the_path_despite_mud_and_wheels_of_the_wrong_size(bend, without):
    drive, truth = bend
    motion = estimate.estimate_motion(drive, without)

    assert motion.sensors == tuple(each for each in ("front", "imu", "wheels") if each not in without)
    assert set(np.diff(motion.track.stamps_ns)) == {10_000_000}
    assert drift_cm_per_m(motion.track, truth) < (3 if "wheels" in without else 1)
    assert len(motion.ground) > 100
    points, below = motion.ground[:, :3], motion.keyframes[motion.ground[:, 4].astype(int)]
    assert np.median(np.abs(below.rotations.inv().apply(points - below.positions)[:, 2])) < 0.05
    assert np.abs(motion.track.positions[:, 2]).max() < 0.6


def test_a_stop_a_second_camera_and_several_windows_leave_one_smooth_path(tmp_path, monkeypatch):
    monkeypatch.setattr(estimate, "_WINDOW", 14)
    monkeypatch.setattr(estimate, "_OVERLAP", 4)
    speeds = [*[0] * 12, *np.linspace(0, 10, 24), *[10] * 4]
    truth = film(tmp_path / "bag", speeds, cameras=(FRONT, REAR), gyro_bias=0.002)

    motion = estimate.estimate_motion(Drive(tmp_path / "bag"))

    assert motion.sensors == ("front", "rear", "imu", "wheels")
    assert 14 < len(motion.keyframes) < 25
    errors_m = np.linalg.norm(motion.track.resampled(truth.stamps_ns).positions - truth.positions, axis=1)
    assert errors_m.max() < 0.25
    assert np.abs(np.diff(errors_m)).max() < 0.02


def test_the_drive_reader_gives_every_sensor(bend):
    drive, truth = bend
    assert (
        [each.stamp_ns for each in drive.imu()] == [each.stamp_ns for each in drive.odometry()] == list(truth.stamps_ns)
    )
    assert [each.frame.stamp_ns for each in drive.captures()] == list(truth.stamps_ns[::5])


def test_pictures_that_show_nothing_are_refused(tmp_path):
    for index in range(4):
        cv2.imwrite(str(tmp_path / f"{index}.png"), np.full((60, 80, 3), 90, np.uint8))
    with pytest.raises(InputError, match="show too little"):
        estimate.estimate_motion(Drive(tmp_path))


def test_jumps_gaps_and_an_imu_in_other_units_are_not_believed():
    places_m = {0: 0, 1: 1, 2: 50, 3: 51, 20: 68}
    odometry = [Odometry(tenth * 10**8, Pose.from_euler(x), 10) for tenth, x in places_m.items()]
    reckoning = Reckoning(odometry, [Imu(each.stamp_ns, np.zeros(3), np.array([0, 0, 1.0])) for each in odometry])

    steps = [reckoning.wheel_step(first * 10**8, last * 10**8) for first, last in ((0, 1), (1, 2), (2, 3), (3, 20))]
    assert [step and round(step.translation[0], 6) for step in steps] == [1, None, 1, None]
    assert reckoning.imu_samples(0, 10**8) == []
    assert "IMU is not used" in reckoning.warnings[0]


@pytest.mark.parametrize("seed", range(3))
def test_our_factors_have_the_derivatives_that_they_state(seed):
    rng, values = np.random.default_rng(seed), gtsam.Values()
    for key in range(3):
        values.insert(key, gtsam.Pose3.Expmap(rng.normal(0, 0.5, 6)))
    values.insert(3, rng.normal(0, 0.1, 1))
    for key in (4, 5):
        values.insert(key, rng.normal(0, 2, 3))
    sizes = [6, 6, 6, 1, 3, 3]

    for factor in (
        factors.wheel_factor(0, 1, 3, rng.normal(size=3)),
        factors.rolling_factor(0, 1, rng.normal(size=3)),
        factors.steady_speed_factor([0, 1, 2], np.array([0.1, 0.3])),
        factors.road_factor(0, 3, [4, 5], rng.normal(size=(2, 2))),
    ):
        nudge = gtsam.VectorValues()
        for key, size in enumerate(sizes):
            nudge.insert(key, rng.normal(0, 1e-6, size))
        slopes, pull = factor.linearize(values).jacobian()
        expected = -pull @ slopes @ np.concatenate([nudge.at(key) for key in factor.keys()])  # noqa: SIM118
        assert factor.error(values.retract(nudge)) - factor.error(values) == pytest.approx(expected, rel=0.01)


def test_the_drift_of_a_track_of_the_wrong_scale_is_that_scale_in_any_frame():
    along = np.arange(120.0)
    truth = PoseTrack.of(along * 10**8, [Pose.from_euler(x) for x in along])
    longer = PoseTrack(truth.stamps_ns, truth.positions * 1.02, truth.quaternions)
    assert drift_cm_per_m(longer.transformed(Pose.from_euler(5, 1, 2, 0.1, 0.2, 2)), truth) == pytest.approx(2)
    assert drift_cm_per_m(longer[:20], truth) is None


def test_one_real_camera_follows_the_start_of_a_kitti_drive(shared, monkeypatch):
    drive = Drive(shared / "data/drives/kitti_0013")
    recorded, captures = drive.odometry(), drive.captures
    monkeypatch.setattr(drive, "captures", lambda camera: islice(captures(camera), 30))
    monkeypatch.setattr(drive, "odometry", None)

    motion = estimate.estimate_motion(drive, ["wheels"])

    truth = PoseTrack.of([each.stamp_ns for each in recorded], [each.odom_from_base for each in recorded])
    assert drift_cm_per_m(motion.track, truth) < 4
