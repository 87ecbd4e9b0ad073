import math

import numpy as np
import pytest

from lanestack_core.camera import BODY_FROM_OPTICAL
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.geometry import header_fields, pose_fields
from lanestack_core.ros.odometry import OdometryReader, odometry_fields, read_odometry
from lanestack_core.ros.typestore import as_sent
from lanestack_core.transform_tree import TransformTree

UNKNOWN = {"covariance": np.eye(6).ravel() * 1e6}


def in_a_bend(index):
    """At 10 m/s and 0.2 rad/s, sampled at 20 Hz."""
    yaw = 0.01 * index
    pose = Pose.from_euler(50 * math.sin(yaw), 50 - 50 * math.cos(yaw), yaw=yaw)
    return odometry_fields(Odometry(10**9 + index * 50_000_000, pose, 10, 0.2))


def read_all(messages):
    reader = OdometryReader(TransformTree())
    return [reader.read(as_sent("odometry", fields)) for fields in messages]


@pytest.mark.parametrize(
    "left_out",
    [
        {},
        {"twist": {}},
        {"twist": {"twist": {"linear": {"x": 3}}, **UNKNOWN}},
        {"pose": {}},
        {"pose": {"pose": pose_fields(Pose())}},
        {"pose": {"pose": pose_fields(Pose()), **UNKNOWN}},
    ],
)
def test_the_part_that_a_driver_leaves_out_is_worked_out_from_the_other(left_out):
    last = read_all(in_a_bend(index) | left_out for index in range(41))[-1]
    assert (last.speed_mps, last.yaw_rate_radps, last.odom_from_base.yaw) == pytest.approx((10, 0.2, 0.4), rel=1e-3)
    assert last.odom_from_base.translation == pytest.approx([50 * math.sin(0.4), 50 - 50 * math.cos(0.4), 0])


def test_wheels_without_a_pose_may_start_at_rest_and_pause():
    at_rest = in_a_bend(0) | {"pose": {}, "twist": {"covariance": np.eye(6).ravel() * 0.01}}
    samples = read_all([at_rest, *(in_a_bend(index) | {"pose": {}} for index in (1, 2, 99))])
    assert [sample.odom_from_base.translation[0] for sample in samples] == pytest.approx([0, 0, 0.5, 0.5], abs=1e-3)


def test_a_measured_standstill_and_a_jump_give_no_speed_of_their_own():
    assert read_all([in_a_bend(1), in_a_bend(2) | {"twist": {}}])[-1].speed_mps == 0
    jump = {"pose": in_a_bend(99)["pose"], "twist": {}}
    samples = read_all([in_a_bend(1) | {"twist": {}}, in_a_bend(2) | {"twist": {}}, in_a_bend(3) | jump])
    assert samples[-1].speed_mps == pytest.approx(10, rel=1e-3)


@pytest.mark.parametrize(
    "lost", [{"pose": UNKNOWN, "twist": UNKNOWN}, {"pose": {}}, {"pose": {"pose": {"position": {"x": math.nan}}}}]
)
def test_a_driver_that_has_lost_track_gives_no_sample(lost):
    assert read_all([in_a_bend(1), in_a_bend(2) | lost])[-1] is None


@pytest.mark.parametrize("part", ["position", "orientation"])
def test_a_pose_that_would_overflow_is_none(part):
    fields = in_a_bend(1)
    fields["pose"]["pose"][part]["x"] = 1e308
    assert read_all([fields]) == [None]


def test_an_autopilots_north_east_down():
    """Three metres north, heading north and turning right."""
    fields = {
        "header": header_fields(1, "odom_ned"),
        "child_frame_id": "base_link_frd",
        "pose": {"pose": pose_fields(Pose.from_euler(x=3))},
        "twist": {"twist": {"linear": {"x": 10}, "angular": {"z": 0.2}}},
    }
    sample = read_odometry(as_sent("odometry", fields))
    assert (sample.speed_mps, sample.yaw_rate_radps) == pytest.approx((10, -0.2))
    assert sample.odom_from_base.apply(np.array([1, 0, 1])) == pytest.approx([0, 4, 1])


def test_visual_odometry_of_an_optical_frame():
    fields = {
        "header": header_fields(1, "odom"),
        "child_frame_id": "camera_optical_frame",
        "pose": {"pose": pose_fields(Pose.from_euler(yaw=0.5) @ BODY_FROM_OPTICAL)},
        "twist": {"twist": {"linear": {"z": 10}, "angular": {"y": -0.2}}},
    }
    sample = read_odometry(as_sent("odometry", fields))
    assert (sample.speed_mps, sample.yaw_rate_radps, sample.odom_from_base.yaw) == pytest.approx((10, 0.2, 0.5))
