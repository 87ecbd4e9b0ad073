"""`lanestack sim` from its checks to its report."""

import json
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor

from drive_sim.loop.graph import SimGraph
from drive_sim.loop.words import episode_in_words
from lane_perception.stage import check_settings
from lanestack_cli.console import progress_bar, say
from lanestack_cli.interruption import interruption
from lanestack_cli.job import RESULTS, Job
from lanestack_cli.sim.episodes import drive_all
from lanestack_cli.sim.report import Driven, suite_in_words, suite_report
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output

_FAILED, _INTERRUPTED = 1, 130


def run_suite(jobs: Sequence[Job], processes: int | None, as_json: bool) -> int:
    """Returns the exit status, which is 0 however the car drove. An early end reports the episodes that finished."""
    graph = jobs[0].graph
    assert isinstance(graph, SimGraph)
    _check(jobs, graph)
    drives: list[Driven] = []
    status = 0
    with interruption() as interrupted, progress_bar("Driving", len(jobs)) as advance:
        try:
            for drive in drive_all(jobs, processes, interrupted):
                if drive.backend and not drives:
                    say(drive.backend)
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


def _check(jobs: Sequence[Job], graph: SimGraph) -> None:
    """All that can be found wrong before a world is built. The jobs differ only in their seeds and folders."""
    graph.check()
    check_settings(jobs[0].lane_settings())
    jobs[0].check_fusion()
    if graph.episode.all_cameras and not (jobs[0].record or jobs[0].fusion_settings().bev_model):
        raise InputError("--all-cameras", "the stack reads only the front camera, so the others need a bag: add --out")
    for job in jobs:
        if job.record:
            check_output(job.out, RESULTS, job.overwrite)
