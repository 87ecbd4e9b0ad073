"""Drives go through the real nodes, and must give what the stages give in one process."""

import json
from contextlib import closing

import cv2
import numpy as np
import pytest

from camera_ingest.sources import open_source
from lanestack_cli.recording import bag
from lanestack_core.raw import picture
from lanestack_core.ros.images import read_image

WITHOUT_ROS = (
    "-c",
    "import sys; sys.modules.update(rclpy=None, lanestack_msgs=None, sensor_msgs=None, diagnostic_msgs=None);"
    "from lanestack_cli.main import main; main()",
)


@pytest.fixture(scope="module")
def in_process(lanestack, raw_bag):
    return lanestack("run", raw_bag, "--in-process", "--json", program=WITHOUT_ROS).finish()


def assert_engaged(frames):
    assert frames
    assert all(frame["lanes"] for frame in frames)
    assert len(frames[-1]["lines"]) >= 2
    assert frames[-1]["trajectory"]["status"] != "stop"
    assert frames[-1]["trajectory"]["points"][-1]["x"] > 12


def assert_timed(timing, frames):
    assert list(timing["nodes"]) == ["camera_ingest", "lane_perception", "bev_fusion", "planner"]
    for node in timing["nodes"].values():
        assert (node["frames"], node["dropped"], node["rate_hz"] > 0) == (frames, 0, True)
        assert 0 < node["latency_p50_ms"] <= node["latency_p99_ms"]
    whole = timing["exposure_to_trajectory"]
    assert timing["nodes"]["lane_perception"]["latency_p50_ms"] <= whole["p50_ms"] <= whole["p99_ms"]


def test_in_process_needs_no_ros(in_process, simulated):
    assert [frame["stamp"] for frame in in_process.frames()] == [frame.stamp_ns / 1e9 for frame, _ in simulated[1]]
    assert_engaged(in_process.frames())
    assert json.loads(in_process.stdout) == in_process.summary()
    assert (in_process.summary()["assumed"], in_process.summary()["odometry"]["measured"]) == ({}, 8)
    assert in_process.overlay_frames() == 8


def test_the_recording_keeps_raw_frames_and_the_results(in_process, simulated):
    camera, frames = simulated
    for capture, (frame, odometry) in zip(open_source(str(in_process.out / "drive")).captures(), frames, strict=True):
        assert (capture.frame.encoding, capture.camera.lens) == ("bayer_rggb16", camera.lens)
        assert np.array_equal(capture.frame.pixels, frame.pixels)
        assert capture.camera.base_from_camera.rotation == pytest.approx(camera.base_from_camera.rotation)
        assert [sample.speed_mps for sample in capture.odometry] == [odometry.speed_mps]
    plans = in_process.recorded("/planning/trajectory")
    assert [plan.status for plan in plans] == [frame["trajectory"]["status"] for frame in in_process.frames()]


def test_a_new_bag_is_at_full_scale_and_an_old_one_gives_the_same_frames(in_process, simulated, tmp_path, monkeypatch):
    camera, [(frame, _), *_] = simulated
    stored = read_image(in_process.recorded("/camera/front/image_raw")[0])
    assert np.array_equal(stored.pixels >> 4, frame.pixels)
    monkeypatch.setattr("lanestack_core.bags.sensor_bag.to_full_scale", lambda frame, _: frame)  # as in version 1
    with closing(bag.DriveBag(tmp_path / "old", camera.name)) as old:
        old.add_inputs(frame, camera, [])
    [capture] = open_source(str(tmp_path / "old")).captures()
    assert (np.array_equal(capture.frame.pixels, frame.pixels), capture.camera.raw) == (True, camera.raw)


@pytest.mark.ros
def test_the_nodes_give_exactly_the_same_result(lanestack, raw_bag, in_process):
    nodes = lanestack("run", raw_bag).finish()
    assert nodes.frames() == in_process.frames()
    assert nodes.summary() | {"timing": None} == in_process.summary() | {"mode": "nodes", "timing": None}
    for run in (nodes, in_process):
        assert_timed(run.summary()["timing"], frames=8)
    assert (nodes.overlay_frames(), len(nodes.recorded("/bev/scene")), len(nodes.recorded("/odom"))) == (8, 8, 8)


@pytest.mark.ros
def test_pictures_without_calibration_or_odometry(lanestack, simulated, tmp_path):
    camera, frames = simulated
    (tmp_path / "2024").mkdir()  # a name that must stay text on its way to the camera node
    (tmp_path / "planner.py").write_text("raise SystemExit('the working folder must not hide a package')")
    for index, (frame, _) in enumerate(frames):
        cv2.imwrite(str(tmp_path / f"2024/{index}.jpg"), cv2.resize(picture(frame, camera.raw), (548, 412)))
    program = ("-I", "-m", "lanestack_cli")
    nodes = lanestack("run", "2024", "--speed", 20, cwd=tmp_path, program=program).finish()
    alone = lanestack("run", tmp_path / "2024", "--speed", 20, "--in-process").finish()
    assert nodes.frames() == alone.frames()
    assert_engaged(nodes.frames())
    assert nodes.frames()[0]["trajectory"]["points"][0]["v"] == 20
    assert set(nodes.summary()["assumed"]) == {"lens", "mount", "speed"}
    assert sorted(nodes.stderr.splitlines()[-5:]) == sorted(alone.stderr.splitlines())
    assert "assumed a speed of 20 m/s" in nodes.stderr


@pytest.mark.parametrize("mode", [pytest.param([], marks=pytest.mark.ros), ["--in-process"]])
def test_in_real_time_the_newest_frame_wins_and_blank_ones_give_a_stop(lanestack, blank_folder, tmp_path, mode):
    (tmp_path / "rig.yaml").write_text("cameras: [{rate_hz: 1000}]")
    arguments = ["--rig", tmp_path / "rig.yaml", "--frames", 60, "--realtime", "--device", "cpu", *mode]
    run = lanestack("run", blank_folder, *arguments).finish()
    frames, summary = run.frames(), run.summary()
    assert summary["dropped"] == 60 - len(frames) > 0
    assert (frames[0]["stamp"], frames[-1]["stamp"]) == (0, 0.059)
    assert {(len(frame["lines"]), frame["trajectory"]["status"]) for frame in frames} == {(0, "stop")}


@pytest.mark.ros
def test_the_demo(lanestack):
    run = lanestack("demo", "--frames", 4).finish()
    assert_engaged(run.frames())
    assert (run.summary()["mode"], run.summary()["frames"], run.summary()["assumed"]) == ("nodes", 4, {})
    assert len(run.recorded("/control/command")) == len(run.recorded("/imu")) == 16

    alone = lanestack("demo", "--frames", 4, "--in-process", program=WITHOUT_ROS).finish()
    assert (alone.frames(), alone.summary()["episode"]) == (run.frames(), run.summary()["episode"])
    ends = [each.recorded("/odom")[-1].pose.pose.position for each in (alone, run)]
    assert (ends[0].x, ends[0].y) == (ends[1].x, ends[1].y)
