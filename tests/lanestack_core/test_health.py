from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest

from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.health.heartbeat import Heartbeat
from lanestack_core.health.odometry_guard import JUMPED, OdometryGuard
from lanestack_core.health.picture_check import BLINDED, FROZEN, PictureCheck
from lanestack_core.health.restarts import Restarts
from lanestack_core.health.stamp_order import StampOrder
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

NO_LANES = LaneSet(0, Camera.with_assumptions("front", 160, 120), ())
ROAD = np.linspace(50, 200, 120)[:, None] * np.ones(160)


@pytest.mark.parametrize(
    ("gaps_s", "patience_s"),
    [
        ([1 / 36] * 30, 0.1),
        ([0.1] * 30, 0.3),
        ([0.4] * 30, 0.5),
        ([1 / 36] * 3, 0.5),
        ([1 / 36] * 20 + [7.0] + [1 / 36] * 3, 0.1),
        ([0.001, 0.001, 0.001, 0.1] * 8, 0.3),
        ([1 / 36] * 30 + [0.15] * 3, 0.45),
    ],
    ids=["36 Hz", "10 Hz", "slow", "not known yet", "after an outage", "in bursts", "slowed down"],
)
def test_an_input_is_stale_after_three_of_its_periods(gaps_s, patience_s):
    heartbeat = Heartbeat(longest_s=0.5)
    for now_s in accumulate(gaps_s, initial=0):
        heartbeat.beat(now_s)
    assert heartbeat.stale_at_s - now_s == pytest.approx(patience_s, abs=0.002)


def test_a_straggler_is_told_from_a_loop_however_short():
    order = StampOrder()
    stamps_ms = [0, 30, 90, 60, 90, 0, 2000, 1400]
    expected = ["first", "next", "next", "late", "same", "first", "next", "first"]
    assert [order.add(each * 10**6) for each in stamps_ms] == expected


def on_a_circle(t, speed=20.0, radius=100.0):
    yaw = speed * t / radius
    pose = Pose.from_euler(radius * np.sin(yaw), radius * (1 - np.cos(yaw)), yaw=yaw)
    return Odometry(round(t * 1e9), pose, speed, speed / radius)


@pytest.mark.parametrize("seed", range(10))
def test_jumps_of_the_pose_and_the_speed_are_taken_out(seed):
    random, guard = np.random.default_rng(seed), OdometryGuard()
    jump, lasts = Pose.from_euler(*random.uniform(8, 1000, 2), yaw=random.uniform(-3, 3)), random.integers(1, 9)
    for index, t in enumerate(np.arange(20) / random.choice([10, 50, 200])):
        truth = sent = on_a_circle(t)
        if 5 <= index < 5 + lasts:
            sent = replace(truth, odom_from_base=jump @ truth.odom_from_base, speed_mps=900 if index == 5 else 20)
        found = guard.admit(sent)
        np.testing.assert_allclose(found.odom_from_base.translation, truth.odom_from_base.translation, atol=1e-6)
        assert found.speed_mps == 20
    assert guard.notices.around(truth.stamp_ns) == [JUMPED]
    assert guard.notices.around(truth.stamp_ns + 10**10) == []


@pytest.mark.parametrize(
    "source",
    [
        on_a_circle,
        lambda t: on_a_circle(t, speed=-3, radius=6),
        lambda t: on_a_circle(t, speed=0),
        lambda t: replace(on_a_circle(t), speed_mps=0, yaw_rate_radps=0),
        lambda t: replace(on_a_circle(t), odom_from_base=Pose()),
        lambda t: replace(on_a_circle(t), odom_from_base=on_a_circle(t // 0.1 / 10).odom_from_base, speed_mps=20 + t),
    ],
    ids=["sound", "reversing", "standing", "no speeds", "no pose", "a slower pose"],
)
def test_odometry_as_drivers_send_it_passes_untouched(source):
    guard, samples = OdometryGuard(), list(map(source, np.arange(50) / 50))
    assert [guard.admit(sample) for sample in samples] == samples


def test_a_sample_that_is_no_news_is_held_back():
    guard = OdometryGuard()
    assert all(guard.admit(on_a_circle(t)) for t in (0, 0.1, 0.2))
    frozen, nan = replace(on_a_circle(0.2), stamp_ns=3 * 10**8), replace(on_a_circle(0.4), speed_mps=np.nan)
    assert [guard.admit(each) for each in (on_a_circle(0.15), on_a_circle(0.2), frozen, nan)] == [None] * 4
    assert len(guard.notices.around(0)) == 3
    assert guard.admit(on_a_circle(0.5)).odom_from_base.yaw == pytest.approx(0.1)


def frame(light, stamp_s, encoding="bgr8", seed=0):
    noisy = np.random.default_rng(seed).normal(light, 2).clip(0, 255)
    if encoding == "bgr8":
        return Frame(round(stamp_s * 1e9), np.dstack([noisy] * 3).astype(np.uint8))
    words = (noisy * 16 * np.tile([[0.5, 1], [1, 0.6]], (60, 80))).astype(np.uint16)
    if encoding.endswith("12p"):
        left, right = words[:, ::2], words[:, 1::2]
        words = np.dstack([left >> 4, right >> 4, left & 15 | (right & 15) << 4]).astype(np.uint8).reshape(120, -1)
    return Frame(round(stamp_s * 1e9), words, encoding)


@pytest.mark.parametrize("encoding", ["bgr8", "bayer_rggb16", "bayer_rggb12p"])
def test_frozen_and_blank_pictures_are_known_in_every_encoding(encoding):
    check = PictureCheck()
    seeds = [0, 1, 2, 2, 2, 2, 2, 2, 3]
    faults = [check.check(frame(ROAD, index / 36, encoding, seed), NO_LANES).fault for index, seed in enumerate(seeds)]
    assert faults == [""] * 6 + [FROZEN] * 2 + [""]
    for light, fault in ((0 * ROAD, BLINDED), (0 * ROAD + 120, BLINDED), (ROAD + 999, BLINDED), (ROAD / 20, "")):
        assert PictureCheck().check(frame(light, 0, encoding), NO_LANES).fault == fault


def test_a_picture_in_which_one_pixel_changes_is_not_frozen():
    check, still = PictureCheck(), frame(ROAD, 0)
    for index in range(10):
        still.pixels[1, 1, 0] = index
        assert not check.check(replace(still, stamp_ns=index * 10**8), NO_LANES).fault


def test_a_node_is_restarted_unless_its_input_is_bad_or_it_keeps_dying():
    assert not Restarts().allow(2, 0)
    restarts = Restarts()
    assert [restarts.allow(status, now_s) for now_s, status in enumerate([-9, 2, 0, 1, -11, -9])] == [True] * 5 + [
        False
    ]
    assert restarts.allow(-9, 1000)
