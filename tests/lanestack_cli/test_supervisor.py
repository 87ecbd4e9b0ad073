import os
import re
import select
import signal
from pathlib import Path

import pytest

from camera_ingest.sources import open_source
from lanestack_cli.nodes.domain import claimed_domain
from lanestack_core.errors import InputError
from lanestack_core.ros.transport import freeing_dead_segments


def assert_readable(run, ended):
    count = len(run.frames())
    assert count >= 2
    assert (run.summary()["ended"], run.summary()["frames"]) == (ended, count)
    assert run.overlay_frames() == len(run.recorded("/planning/trajectory")) == count


def still_there(nodes):
    return [name for name, pid in nodes.items() if Path(f"/proc/{pid}").exists()]


def test_ctrl_c_leaves_a_readable_recording(lanestack, blank_folder):
    run = lanestack("run", blank_folder, "--in-process")
    run.wait_for_frames(2)
    assert not run.nodes()
    os.killpg(run.process.pid, signal.SIGINT)
    run.finish(status=130)
    assert "Traceback" not in run.stderr
    assert_readable(run, "interrupted")


@pytest.mark.ros
def test_each_killed_node_is_restarted_no_frame_is_lost_or_repeated_and_ctrl_c_leaves_no_process(lanestack, raw_bag):
    run = lanestack("run", raw_bag, "--loop")
    run.wait_for_frames(1)
    nodes = run.nodes()
    segments = re.findall(r"/dev/shm/fastrtps_[0-9a-f]+$", Path(f"/proc/{nodes['bev_fusion']}/maps").read_text(), re.M)
    for pid in nodes.values():
        os.kill(pid, signal.SIGKILL)
        run.wait_for_frames((run.out / "frames.jsonl").read_text().count("\n") + 3)
    nodes = run.nodes()
    os.killpg(run.process.pid, signal.SIGINT)
    summary = run.finish().summary()
    assert (len(nodes), "Traceback" in run.stderr) == (4, False)
    assert_readable(run, "interrupted")
    assert (summary["restarts"], still_there(nodes)) == (dict.fromkeys(nodes, 1), [])
    assert not any(Path(segment).exists() for segment in segments)
    assert "the planner node was killed by SIGKILL, and has been restarted" in summary["warnings"]
    stamps = [frame["stamp"] for frame in run.frames()]
    assert stamps == (sorted(set(stamps)) * len(stamps))[: len(stamps)]
    assert (len(set(stamps)), run.frames()[-1]["trajectory"]["status"]) == (8, "ok")


@pytest.mark.ros
def test_a_killed_supervisor_leaves_a_readable_recording_and_no_node(lanestack, blank_folder):
    with freeing_dead_segments():
        run = lanestack("run", blank_folder)
        run.wait_for_frames(22)
        handles = [os.pidfd_open(pid) for pid in run.nodes().values()]
        run.process.kill()
        ended = [bool(select.select([handle], [], [], 120)[0]) for handle in handles]
        run.process.wait()
    for handle in handles:
        os.close(handle)
    assert ended == [True] * 4
    in_the_bag = sum(1 for _ in open_source(str(run.out / "drive")).captures())
    assert min(in_the_bag, run.overlay_frames()) >= len(run.frames()) - 20  # a second of a folder's frames


def test_two_runs_never_share_a_domain(monkeypatch):
    with claimed_domain(live=False) as first, claimed_domain(live=False) as second:
        assert first["ROS_DOMAIN_ID"] != second["ROS_DOMAIN_ID"]
        assert first["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        monkeypatch.setenv("ROS_DOMAIN_ID", first["ROS_DOMAIN_ID"])
        with pytest.raises(InputError, match="another lanestack run"), claimed_domain(live=False):
            pass
