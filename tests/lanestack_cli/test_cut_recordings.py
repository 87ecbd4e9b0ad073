"""Recordings that end in SIGKILL or on a full disk, read with other people's readers and with ours."""

import resource
import shutil
from threading import Event

import av
import numpy as np
import pytest

from bev_fusion.stage import FusionSettings, FusionStage
from camera_ingest.sources import open_source
from lanestack_cli.job import Job, Outcome
from lanestack_cli.runner import record
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.graph import Graph
from lanestack_core.lanes import LaneSet
from lanestack_core.trajectory import Trajectory

from .conftest import Run

RATE_HZ, FRAMES = 10, 25
CAMERA = Camera.with_assumptions("front", 320, 240)


def job_for(out, source="clip.mp4", overwrite=False):
    return Job(Graph(source), source, out, overwrite, in_process=True)


def play(recording, count):
    fusion, random = FusionStage(FusionSettings()), np.random.default_rng(0)
    for stamp_ns in range(10**9, 10**9 + count * 10**9 // RATE_HZ, 10**9 // RATE_HZ):
        lanes = LaneSet(stamp_ns, CAMERA, ())
        frame = Frame(stamp_ns, random.integers(0, 256, (30, 40, 3), np.uint8).repeat(8, 0).repeat(8, 1))
        recording.add(frame, lanes, fusion.process(lanes), Trajectory(stamp_ns, "stop", "test", *np.zeros((7, 0))))
    return Outcome()


def counts(out):
    run = Run(None, out)
    ours = sum(1 for _ in open_source(str(out / "drive")).captures())
    return [len(run.frames()), run.overlay_frames(), len(run.recorded("/planning/trajectory")), ours]


def test_at_any_time_the_disk_holds_all_but_the_last_second(tmp_path):
    def run(job, recording, _):
        outcome = play(recording, FRAMES)
        recording._pictures._thread.submit(int).result()  # half a second's frames may wait there
        shutil.copytree(job.out, tmp_path / "cut")
        return outcome

    record(job_for(tmp_path / "whole"), run, Event(), lambda: None)
    assert all(FRAMES - RATE_HZ / 2 < count <= FRAMES for count in counts(tmp_path / "cut"))
    assert counts(tmp_path / "whole") == [FRAMES] * 4
    with av.open(str(tmp_path / "whole/overlay.mp4")) as video:
        assert video.streams.video[0].frames == FRAMES  # as only an ordinary MP4 tells


@pytest.mark.parametrize("most_bytes", [150_000, 300_000])
def test_when_no_more_can_be_written_what_was_stays_readable_and_the_summary_says_why(tmp_path, most_bytes):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, limits[1]))
    try:
        record(job_for(tmp_path), lambda job, recording, _: play(recording, FRAMES), Event(), lambda: None)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    lines, *pictures = counts(tmp_path)
    assert lines == FRAMES
    assert all(2 <= count < FRAMES for count in pictures)
    summary = Run(None, tmp_path).summary()
    assert (summary["ended"], summary["failure"]) == (
        "failed",
        f"{tmp_path}: the recording has stopped: File too large",
    )


@pytest.mark.parametrize(("source", "kept"), [("clip.mp4", False), ("/dev/video0", True)])
def test_bad_input_brings_earlier_results_back_but_does_not_cost_a_live_drive(tmp_path, source, kept):
    def run(job, recording, _):
        play(recording, 2)
        raise InputError(source, "has changed its size")

    (tmp_path / "frames.jsonl").write_text("{}\n")
    job = job_for(tmp_path, source, overwrite=True)
    if kept:
        assert record(job, run, Event(), lambda: None)[0]["failure"] == f"{source}: has changed its size"
    else:
        with pytest.raises(InputError):
            record(job, run, Event(), lambda: None)
    assert len(Run(None, tmp_path).frames()) == (2 if kept else 1)
    assert len(list(tmp_path.iterdir())) == (4 if kept else 1)
