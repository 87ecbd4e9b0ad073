"""`lanestack sim` from its checks to its report."""

import json
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor
from pathlib import Path

from pydantic import ValidationError

from drive_sim.loop.graph import SimGraph
from drive_sim.loop.result import episode_in_words
from drive_sim.scenarios.scenario import Cameras
from lane_perception.stage import check_settings
from lanestack_cli.console import progress_bar, say
from lanestack_cli.interruption import interruption
from lanestack_cli.job import Job
from lanestack_cli.sim.episodes import drive_all
from lanestack_cli.sim.report import suite_in_words, suite_report
from lanestack_core.errors import InputError

_FAILED, _INTERRUPTED = 1, 130


def check_cameras(rate_hz: float | None, scale: float | None, all_cameras: bool, out: Path | None) -> None:
    for flag, name, value in (("--rate", "rate_hz", rate_hz), ("--scale", "scale", scale)):
        try:
            Cameras.model_validate({} if value is None else {name: value})
        except ValidationError as error:
            raise InputError(flag, error.errors()[0]["msg"]) from error
    if all_cameras and not out:
        raise InputError("--all-cameras", "the stack reads only the front camera, so the others need a bag: add --out")


def run_suite(jobs: Sequence[Job], processes: int | None, as_json: bool) -> int:
    """Returns the exit status, which is 0 however the car drove. An early end reports the episodes that finished."""
    graph = jobs[0].graph
    assert isinstance(graph, SimGraph)
    graph.episode.scenario(), graph.episode.cameras(), jobs[0].vehicle()
    check_settings(jobs[0].lane_settings())
    drives, status = [], 0
    with interruption() as interrupted, progress_bar("Driving", len(jobs)) as advance:
        try:
            for drive in drive_all(jobs, processes, interrupted):
                drives.append(drive)
                say(episode_in_words(drive.result.as_dict()))
                advance()
        except BrokenExecutor:
            say("lanestack: an episode's process was killed. If memory ran out, lower --jobs")
            status = _FAILED
    if drives:
        report = suite_report(graph.source, graph.perception, sorted(drives, key=lambda drive: drive.result.seed))
        print(json.dumps(report) if as_json else suite_in_words(report))
    return _INTERRUPTED if interrupted.is_set() else status
