"""One run from its checks to its results."""

import json
import signal
from collections.abc import Callable
from contextlib import closing
from threading import Event
from typing import Any

from camera_ingest.sources import open_source
from drive_sim.loop.words import episode_in_words
from lanestack_cli.box_finder import with_detector_ready
from lanestack_cli.console import progress_bar, quiet_decoders, results_alone, say
from lanestack_cli.in_process import run_in_process
from lanestack_cli.interruption import interruption
from lanestack_cli.job import RESULTS, SUMMARY, Job, Outcome
from lanestack_cli.recording import Recording
from lanestack_cli.recording.folder import results_in_place
from lanestack_core.errors import InputError
from lanestack_core.graph import CAMERA, Graph

Run = Callable[[Job, Recording, Event], Outcome]

_INTERRUPTED = 130


def run_job(job: Job, as_json: bool, in_process: Run = run_in_process) -> int:
    """Returns the exit status."""
    job.check()
    total = _count_frames(job.graph)
    job = with_detector_ready(job)
    if job.in_process:
        run = in_process
    else:
        from lanestack_cli.nodes.supervisor import run_nodes as run  # needs ROS
    if job.attach:  # the terminal and the launch file each send a signal, and the second may come after the run
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.SIG_IGN)

    with results_alone(), interruption() as interrupted, progress_bar("Driving", total) as advance:
        summary, outcome = record(job, run, interrupted, advance)
    if summary:
        print(json.dumps(summary) if as_json else _in_words(summary, job))
    if outcome.failure:
        say(f"lanestack: {outcome.failure}")
    return _exit_status(job, outcome)


def record(
    job: Job, run: Run, interrupted: Event, on_frame: Callable[[], None]
) -> tuple[dict[str, Any] | None, Outcome]:
    """Writes the run's results, and gives their summary. Without a frame, there is neither."""
    recording, refused = None, False

    def worth_keeping() -> bool:
        return bool(recording and recording.frames and not refused)

    with results_in_place(job.out, job.overwrite, worth_keeping):
        with closing(Recording(job.out, job, on_frame)) as recording:
            try:
                outcome = run(job, recording, interrupted)
            except InputError as error:
                if refused := job.graph.pacing != "live" or not recording.frames:
                    raise
                outcome = Outcome("failed", failure=str(error))  # a live drive cannot be had again
        if recording.failure and not outcome.failure:
            outcome.ended, outcome.failure = "failed", recording.failure
        if not recording.frames:
            return None, outcome
        summary = recording.summary(outcome)
        try:
            (job.out / SUMMARY).write_text(json.dumps(summary, indent=2) + "\n", encoding="utf-8")
        except OSError as error:
            (job.out / SUMMARY).unlink(missing_ok=True)
            outcome.ended, outcome.failure = "failed", outcome.failure or f"{job.out / SUMMARY}: {error.strerror}"
        return summary, outcome


def _count_frames(graph: Graph) -> int | None:
    """Reads the frames that could be refused, so that a bad source is refused before anything starts."""
    if graph.pacing == "live" or graph.first_node != CAMERA:
        return graph.frames or None
    source = open_source(graph.source, graph.rig, graph.bag_topic, graph.odometry_topic)
    with quiet_decoders():
        for _ in source.captures(graph.frames if source.refuses_any_frame else 1):
            pass
    if graph.realtime:
        return None
    return min(filter(None, [not graph.loops and source.count, graph.frames]), default=None)


def _in_words(summary: dict[str, Any], job: Job) -> str:
    plans = ", ".join(f"{count} {status}" for status, count in summary["status"].items() if count)
    lost = "".join(f", {summary[key]} {key}" for key in ("dropped", "unreadable") if summary[key])
    written = ", ".join(name for name in RESULTS if (job.out / name).exists())
    drive = f"{episode_in_words(summary['episode'])}\n" if "episode" in summary else ""
    objects = f", {summary['frames_with_objects']} with road users" if summary["detector"] else ""
    return (
        f"{drive}{summary['frames']} frames{lost}; {summary['frames_with_lanes']} with lanes{objects}; plans: {plans}\n"
        f"Wrote {written} in {job.out}"
    )


def _exit_status(job: Job, outcome: Outcome) -> int:
    if outcome.ended == "interrupted" and job.graph.pacing != "live" and not job.graph.loops:  # these never end
        return _INTERRUPTED
    return 1 if outcome.ended == "failed" else 0
