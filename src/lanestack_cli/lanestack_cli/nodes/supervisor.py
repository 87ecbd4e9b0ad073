"""Starts the nodes, records what they publish, and restarts one that is killed."""

import json
import os
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event

import rclpy
from rclpy.signals import SignalHandlerOptions

from lanestack_cli.console import say
from lanestack_cli.job import Job, Outcome
from lanestack_cli.nodes.domain import claimed_domain
from lanestack_cli.nodes.process import NodeProcess, ros_arguments, stop_all
from lanestack_cli.nodes.recorder import Recorder
from lanestack_cli.recording import Recording
from lanestack_core.errors import InputError
from lanestack_core.graph import CAMERA, DETECTOR, LANES, RECORDER, SIMULATOR, topics
from lanestack_core.health.restarts import BAD_INPUT
from lanestack_core.ros.transport import freeing_dead_segments, transport_environment

_FACTS = ("backend", "detector", "episode", "finished", "stopped")  # all other values are numbers
_DISCOVERY_S = 10.0
_LAST_REPORTS_S = 5.0
_LOG_TAIL = 30


def run_nodes(job: Job, recording: Recording, interrupted: Event) -> Outcome:
    specs = {spec.name: spec for spec in job.graph.nodes(with_recorder=True)}
    with ExitStack() as cleanup:
        os.environ.update(cleanup.enter_context(claimed_domain(live=job.attach or job.graph.pacing == "live")))
        os.environ.update(transport_environment())
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lanestack-")))
        recorder_arguments = ros_arguments(specs.pop(RECORDER), folder)

        nodes: list[NodeProcess] = []
        cleanup.enter_context(freeing_dead_segments())
        cleanup.callback(stop_all, nodes)
        nodes.extend(NodeProcess(spec, folder) for spec in specs.values() if not job.attach)

        init_ros(recorder_arguments, folder)
        cleanup.callback(rclpy.shutdown)
        recorder = cleanup.enter_context(closing(Recorder(job, recording)))
        if (topic := job.graph.feeds()[0].driver_topic) and not job.attach:
            _find_driver(recorder, topic, interrupted)
        outcome = _watch(nodes, recorder, interrupted)
        _hear_last_reports(nodes, recorder)
        outcome.restarts = {node.name: node.restarts.count for node in nodes if node.restarts.count}
        return _counted(outcome, recorder, recording.frames)


def init_ros(arguments: list[str], folder: Path) -> None:
    """rcl prints notices of its own as it starts, such as that Humble's variables are deprecated."""
    terminal = os.dup(2)
    with (folder / f"{RECORDER}.log").open("wb") as log:
        os.dup2(log.fileno(), 2)
        try:
            rclpy.init(args=arguments, signal_handler_options=SignalHandlerOptions.NO)
        finally:
            os.dup2(terminal, 2)
            os.close(terminal)


def _find_driver(recorder: Recorder, topic: str, interrupted: Event) -> None:
    deadline_s = time.monotonic() + _DISCOVERY_S
    while not (publishers := recorder.ros.get_publishers_info_by_topic(topic)):
        if time.monotonic() > deadline_s:
            raise InputError(topic, "no such file or folder, and no node publishes a topic of this name")
        if interrupted.wait(0.1):
            return
    expected = next(each.type for each in topics(topic).values() if each.name == topic)
    if all(publisher.topic_type != expected for publisher in publishers):
        raise InputError(topic, f"carries {publishers[0].topic_type}, not {expected}")


def _watch(nodes: list[NodeProcess], recorder: Recorder, interrupted: Event) -> Outcome:
    while not recorder.finished:
        if interrupted.is_set():
            return Outcome("interrupted")
        for node in nodes:
            if node.process.poll() is not None and not _restart(node, recorder):
                return _death(node)
        recorder.spin_once()
    return Outcome("finished")


def _restart(node: NodeProcess, recorder: Recorder) -> bool:
    """Not the simulator, whose world has gone with it, nor a node that a file's frame would make crash again."""
    status, pacing = node.process.returncode, recorder.settings.pacing
    if node.name == SIMULATOR or (status > 0 and (pacing == "lockstep" or not recorder.counts["frames"])):
        return False
    if not node.restarts.allow(status, time.monotonic()):
        return False
    if status > 0:
        say("\n".join(node.log()[-_LOG_TAIL:]))
    recorder.note_restart(node.name, status)
    node.restart({"skip": recorder.skipped} if node.name == CAMERA and pacing != "live" else {})
    return True


def _hear_last_reports(nodes: list[NodeProcess], recorder: Recorder) -> None:
    """Each node reports once more as it stops."""
    recorder.ending = True
    awaited = {name for name, values in recorder.reports.items() if values}
    for node in nodes:
        node.process.terminate()
    deadline_s = time.monotonic() + _LAST_REPORTS_S
    while any("stopped" not in recorder.reports[name] for name in awaited) and time.monotonic() < deadline_s:
        awaited -= {node.name for node in nodes if node.process.poll() is not None}
        recorder.spin_once()


def _death(node: NodeProcess) -> Outcome:
    source, colon, cause = node.last_words().partition(": ")
    if node.process.returncode == BAD_INPUT and colon and not node.restarts.count:
        raise InputError(source, cause)
    if node.process.returncode > 0:
        say("\n".join(node.log()[-_LOG_TAIL:]))
    return Outcome("failed", failure=node.cause_of_death())


def _counted(outcome: Outcome, recorder: Recorder, recorded: int) -> Outcome:
    def total(key: str) -> int:
        return sum(int(values.get(key, 0)) for values in recorder.reports.values())

    camera = recorder.reports[recorder.first_node]
    outcome.episode = json.loads(camera.get("episode", "null"))
    outcome.backend = recorder.reports[LANES].get("backend", "")
    outcome.detector = recorder.reports.get(DETECTOR, {}).get("detector", "")
    if "finished" in camera:  # with the frames that were lost on the way
        outcome.dropped = int(camera["dropped"]) + int(camera["frames"]) + recorder.skipped - recorded
    else:
        outcome.dropped = total("dropped")
    outcome.unreadable = total("unreadable")
    outcome.figures = {
        node: {key: json.loads(value) for key, value in values.items() if key not in _FACTS}
        for node, values in recorder.reports.items()
    }
    return outcome
