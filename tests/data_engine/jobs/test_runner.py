import json
import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from data_engine.jobs import Cluster, job_name, run_jobs
from lanestack_core.errors import InputError

HERE = Cluster(workers=1)


@pytest.fixture
def drives(tmp_path):
    paths = [tmp_path / f"trip {name}" / "drive" for name in "abc"]
    for path in paths:
        path.mkdir(parents=True)
        (path / "data").write_text(path.parent.name)
    return paths


def copy(drive, folder):
    (folder / "copy").write_text(text := (drive / "data").read_text())
    return {"text": text}


def contents(out):
    return sorted(path.read_text() for path in out.glob("*/copy"))


def test_an_interrupted_job_leaves_no_part_of_a_drive_and_does_only_the_rest(drives, tmp_path):
    def interrupted(drive, folder):
        summary = copy(drive, folder)
        if drive == drives[1]:
            raise KeyboardInterrupt
        return summary

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        list(run_jobs(interrupted, drives, out, cluster=HERE))
    assert contents(out) == ["trip a"]
    (out / f".incomplete-{job_name(drives[1])}-killed").mkdir()
    outcomes = list(run_jobs(copy, drives + drives[:1], out, cluster=HERE))
    assert [(x.summary["text"], x.resumed) for x in outcomes] == [
        ("trip a", True),
        ("trip b", False),
        ("trip c", False),
    ]
    assert sorted(path.name for path in out.iterdir()) == [".lock", *map(job_name, drives)]


@pytest.mark.parametrize("fault", [InputError("part.mcap", "is\ncut off"), ValueError("is\ncut off")])
def test_a_bad_drive_is_reported_in_a_line_skipped_and_tried_again_next_time(drives, tmp_path, fault):
    def work(drive, folder):
        summary = copy(drive, folder)
        if drive == drives[0]:
            raise fault
        return summary

    bad, *good = run_jobs(work, drives, tmp_path / "out", cluster=HERE)
    assert (bad.error.startswith(f"{drives[0]}: "), bad.error.endswith("is cut off")) == (True, True)
    assert ([each.error for each in good], contents(tmp_path / "out")) == (["", ""], ["trip b", "trip c"])
    assert [x.drive for x in run_jobs(copy, drives, tmp_path / "out", cluster=HERE) if not x.resumed] == drives[:1]


def test_results_of_other_settings_or_a_changed_drive_go_only_when_asked_and_replaced(drives, tmp_path):
    def run(work=copy, settings="", overwrite=False):
        return list(run_jobs(work, drives, tmp_path / "out", settings, HERE, overwrite))

    run()
    with pytest.raises(InputError, match="pass --overwrite"):
        run(settings="another map")
    assert all(each.error for each in run(lambda *_: 1 / 0, "another map", True))
    (drives[2] / "data").write_text("trip c, longer")
    with pytest.raises(InputError, match=job_name(drives[2])):
        run()
    assert contents(tmp_path / "out") == ["trip a", "trip b", "trip c"]
    assert [each.resumed for each in run(overwrite=True)] == [True, True, False]
    assert contents(tmp_path / "out")[2] == "trip c, longer"


def test_a_folder_in_use_or_within_a_drive_is_refused(drives, tmp_path):
    first = run_jobs(copy, drives, tmp_path / "out", cluster=HERE)
    next(first)
    with pytest.raises(InputError, match="another command is writing there"):
        list(run_jobs(copy, drives, tmp_path / "out", cluster=HERE))
    assert len(list(first)) == 2
    with pytest.raises(InputError, match="lies within the drive"):
        list(run_jobs(copy, drives, drives[0] / "out", cluster=HERE))


def test_a_cluster_that_cannot_be_had_is_refused_at_once(drives, tmp_path, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address, cause in ((f"127.0.0.1:{deaf.getsockname()[1]}", "refused"), ("head", "expected HOST:PORT")):
            with pytest.raises(InputError, match=f"--ray {address}: cannot join the cluster: .*{cause}"):
                list(run_jobs(copy, drives, tmp_path / "out", cluster=Cluster(address)))
    monkeypatch.setattr("ray.init", Mock(side_effect=Exception("timed out")))
    with pytest.raises(InputError, match="pass --workers 1: timed out"):
        list(run_jobs(copy, drives, tmp_path / "out", cluster=Cluster(workers=2)))
    monkeypatch.setattr("data_engine.jobs.cluster.find_spec", lambda _: None)
    with pytest.raises(InputError, match="engine extra, or pass --workers 1"):
        list(run_jobs(copy, drives, tmp_path / "out", cluster=Cluster(workers=2)))


LOCAL_JOB = """
import json, os, sys
from contextlib import suppress
from pathlib import Path
from data_engine.jobs import Cluster, run_jobs

def work(drive, folder):
    if drive.parent.name == "trip b":
        os.kill(os.getpid(), 9)
    return {"pid": os.getpid()}

def survey():
    commands, held = [], set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended meanwhile
            if os.getsid(int(process.name)) == os.getpid():
                commands.append((process / "cmdline").read_text())
                held |= {Path(os.path.realpath(each)).name for each in (process / "fd").iterdir()}
    rows = [x.split() for file in Path("/proc/net").glob("tcp*") for x in file.read_text().splitlines()[1:]]
    return commands, [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in held]

os.setsid()
ended = []
for outcome in run_jobs(work, [Path(x) for x in sys.argv[2:]], Path(sys.argv[1]), cluster=Cluster(workers=2)):
    ended.append(outcome)
    commands, listening = survey()
ended = [[each.error, each.summary] for each in sorted(ended, key=lambda each: each.drive)]
Path(sys.argv[1], "seen.json").write_text(json.dumps([os.getpid(), ended, commands, listening]))
"""


def test_ray_starts_by_itself_on_loopback_alone_and_outlasts_a_drive_that_kills_its_workers(drives, tmp_path):
    environment = os.environ | {"HOME": str(tmp_path)}  # where Ray keeps its token
    subprocess.run(
        [sys.executable, "-c", LOCAL_JOB, tmp_path / "out", *drives], env=environment, check=True, timeout=300
    )
    driver, ended, commands, listening = json.loads((tmp_path / "out" / "seen.json").read_text())
    assert [error.partition(": ")[2][:15] for error, _ in ended] == ["", "its worker died", ""]
    assert ended[0][1]["pid"] != driver
    programs = {Path(word).name for command in commands for word in command.split("\0")}
    assert ("raylet" in programs, "dashboard.py" in programs) == (True, False)
    assert {address[-8:] for address in listening} == {"0100007F"}
