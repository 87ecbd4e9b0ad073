"""`lanestack label` on drawn drives that it has to locate, in one process and on a cluster of two nodes."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from data_engine.drive import Drive
from data_engine.labels import LabelFolder, LabelSettings
from data_engine.labels.drives import label_drives
from data_engine.mapping.passage import trace_passage
from data_engine.mapping.vector_map import MapLine, VectorMap
from lanestack_cli.label_scores import lane_errors_m
from lanestack_core.bags.sensor_bag import SensorBag
from lanestack_core.camera import Camera, mount
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

CAMERA = Camera("front", Lens(320, 180, 250.0, 250.0, 159.5, 89.5), mount(1.8, 0, 1.4, pitch=0.15))
TRIPS = {"one": (4.0, 0.5), "two": (7.0, -0.4)}  # where each starts, in the frame of the trip that is mapped
SPEED_MPS, PERIOD_NS, FRAMES, TEXEL_M = 10.0, 200_000_000, 20, 0.04
PATIENCE_S = 300  # only so that a hang fails

TWO_NODES = """
import os, sys
os.environ["RAY_TMPDIR"] = sys.argv[1]
from data_engine.jobs.cluster import confined_to_this_machine
from ray.cluster_utils import Cluster

with confined_to_this_machine():
    cluster = Cluster(enable_token_auth=False)
    for _ in range(2):
        cluster.add_node(include_dashboard=False, no_monitor=True, resources={"TPU": 0})
    print("address", cluster.address, flush=True)
    sys.stdin.read()
    cluster.shutdown()
"""


def true_pose(start, stamp_ns):
    return Pose.from_euler(start[0] + SPEED_MPS * stamp_ns * 1e-9, start[1])


def record(path, start, frames=FRAMES):
    noise = np.random.default_rng(0).normal(size=(600, 3000)).astype(np.float32)
    texture = 110 + sum(60 * sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (2, 6))
    ground = CAMERA.ground_points(np.dstack(np.meshgrid(np.arange(640), np.arange(360))) / 2 - 0.25)
    with closing(SensorBag(path, CAMERA.name)) as bag:
        for stamp_ns in range(0, frames * PERIOD_NS, PERIOD_NS):
            texels = np.nan_to_num((ground + true_pose(start, stamp_ns).translation[:2] + (0, 12)) / TEXEL_M, nan=-9)
            fine = cv2.remap(texture, texels.clip(-9, 4000).astype(np.float32), None, cv2.INTER_LINEAR, borderValue=110)
            grey = cv2.resize(fine, (320, 180), interpolation=cv2.INTER_AREA).clip(0, 255).astype(np.uint8)
            odometry = Odometry(stamp_ns, true_pose((0, 0), stamp_ns), SPEED_MPS)
            bag.add_inputs(Frame(stamp_ns, cv2.cvtColor(grey, cv2.COLOR_GRAY2BGR)), CAMERA, [odometry])
    return path


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder, xs = tmp_path_factory.mktemp("fleet"), np.arange(0.0, 90)
    passage = trace_passage(Drive(record(folder / "mapped", (0, 0), FRAMES + 4)))
    points = [np.column_stack([xs, 0 * xs + y, 0 * xs]) for y in (1.8, -1.8)]
    lines = tuple(MapLine(id, each, np.ones(len(xs)), "solid") for id, each in enumerate(points))
    VectorMap(lines, (), passage.surface, ("mapped",), (passage.ribbon,)).save(folder / "map.npz")
    (folder / "corrupt.mcap").write_bytes(np.random.default_rng(0).bytes(5000))
    drives = [*(record(folder / name, start) for name, start in TRIPS.items()), folder / "corrupt.mcap"]
    return SimpleNamespace(drives=drives, map=folder / "map.npz", out=folder / "labels")


@pytest.fixture
def in_one_process(fleet, lanestack):
    """After its first use, this only resumes."""
    return lanestack("label", *fleet.drives, "--map", fleet.map, "--out", fleet.out, "--workers", 1, "--json")


def labels_in(out):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != "job.json")  # which has the times
    return {path.relative_to(out): path.read_bytes() for path in files}


def kill_busy_workers(session):
    """Those of the cluster that the test started. Returns how many."""
    killed = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended meanwhile
            if os.getsid(int(process.name)) == session and (process / "cmdline").read_bytes().startswith(b"ray::carry"):
                os.kill(int(process.name), signal.SIGKILL)
                killed += 1
    return killed


def test_drives_are_located_and_labelled_and_a_corrupt_one_is_skipped(fleet, in_one_process):
    result = json.loads(in_one_process.stdout)
    assert (in_one_process.returncode, result["drives"], result["pictures"]) == (0, 2, 2 * FRAMES)
    assert [each["drive"] for each in result["skipped"]] == [str(fleet.drives[2])]
    assert f"skipped {fleet.drives[2]}: " in in_one_process.stderr
    frames = list(LabelFolder(fleet.out).training_frames())
    assert len(frames) > FRAMES
    xs = np.arange(0, 90, 0.02)
    true_points = np.vstack([np.column_stack([xs, 0 * xs + y, 0 * xs]) for y in (1.8, -1.8)])
    for frame in frames:
        pose = true_pose(TRIPS[frame.drive.split("-")[0]], frame.stamp_ns)
        assert max(lane_errors_m(frame, CAMERA, pose, true_points)) < 0.15
    assert min(lane_errors_m(frame, CAMERA, pose @ Pose.from_euler(y=0.7), true_points)) > 0.25


def test_two_nodes_give_the_same_labels_though_a_worker_is_killed(fleet, in_one_process, tmp_path):
    out = tmp_path / fleet.out.name
    alone = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0", "RAY_AUTH_MODE": "disabled"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "env": os.environ | alone}
    with (
        TemporaryDirectory(dir="/tmp") as scratch,
        subprocess.Popen([sys.executable, "-c", TWO_NODES, scratch], start_new_session=True, **pipes) as cluster,
    ):
        address = next(line for line in cluster.stdout if line.startswith("address")).split()[1]
        options = "--map", fleet.map, "--out", out, "--ray", address, "--json"
        with subprocess.Popen(
            [sys.executable, "-m", "lanestack_cli", "label", *fleet.drives, *options], **pipes
        ) as job:
            deadline_s = time.monotonic() + PATIENCE_S
            while not (begun := list(out.glob("drives/.incomplete-[ot]*"))):
                assert (job.poll(), time.monotonic() < deadline_s) == (None, True)
                time.sleep(0.02)
            assert kill_busy_workers(cluster.pid)
            result = json.loads(job.communicate(timeout=PATIENCE_S)[0])
    assert (job.returncode, result["skipped"]) == (0, json.loads(in_one_process.stdout)["skipped"])
    assert not any(path.exists() for path in begun)
    assert labels_in(out) == labels_in(fleet.out)


def test_a_map_that_changes_during_the_job_is_not_mixed_in(fleet, tmp_path):
    (path := tmp_path / "map.npz").write_bytes(fleet.map.read_bytes())
    outcomes = label_drives(fleet.drives[:1], tmp_path / "out", LabelSettings(map=path, detector="none"))
    replace(VectorMap.load(path), lines=()).save(path)
    assert "has changed since the command began" in next(outcomes).error


def test_bad_input_is_refused_in_a_line_and_loses_nothing(fleet, in_one_process, lanestack, tmp_path):
    (tmp_path / "list").mkdir()
    (tmp_path / "list" / "train.txt").write_text("the user's own")
    before, (good, _, corrupt) = labels_in(fleet.out), fleet.drives
    for drive, options, cause in (
        (good, ("--map", corrupt), "is damaged, or not a map"),
        (tmp_path / "typo", (), "typo: no such file"),
        (corrupt, (), "corrupt.mcap: "),
        (good, ("--rate", 2), "pass --overwrite"),
        (good, ("--rate", "nan"), "--rate"),
        (good, ("--rig", tmp_path / "rig.yaml"), "rig.yaml: "),
        (good, ("--detector", tmp_path), "or --detector none"),
        (good, ("--out", tmp_path), "already holds list/train.txt"),
        (good, ("--out", corrupt), "is a file"),
    ):
        refused = lanestack("label", drive, "--map", fleet.map, "--out", fleet.out, "--json", *options)
        assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (2, "", 1), cause
        assert cause in refused.stderr
    assert (labels_in(fleet.out), (tmp_path / "list" / "train.txt").read_text()) == (before, "the user's own")
