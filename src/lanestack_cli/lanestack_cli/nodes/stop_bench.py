"""How soon the real fusion, planner and follower processes stop a car, and how soon they drive on."""

import os
import platform
import signal
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import rclpy

from lanestack_cli.nodes import stand_in_car
from lanestack_cli.nodes.domain import claimed_domain
from lanestack_cli.nodes.process import NodeProcess, ros_arguments, stop_all
from lanestack_cli.nodes.stand_in_car import StandInCar
from lanestack_cli.nodes.supervisor import init_ros
from lanestack_core.errors import InputError
from lanestack_core.graph import FOLLOWER, FUSION, PLANNER, SHARED_TOPICS, Graph, NodeSpec, image_topic
from lanestack_core.health.odometry_guard import NOT_FINITE
from lanestack_core.health.picture_check import BLINDED
from lanestack_core.health.restarts import restart_notice
from lanestack_core.ros.transport import freeing_dead_segments, transport_environment

# Each with what /diagnostics must say of it.
FAULTS = {
    "lanes_silent": "no fresh scene",
    "lanes_stamp_stuck": "no fresh scene",
    "lanes_blinded": BLINDED,
    "odometry_silent": "braking: no fresh odometry",
    "odometry_nan": f"braking: {NOT_FINITE}",
    **{node: restart_notice(node, -signal.SIGKILL) for node in (FUSION, PLANNER)},
}

_PATIENCE_S = 180.0  # the planner's first start compiles its kernels
_STEADY_FRAMES = 30  # more than a watchdog remembers


class Trial(NamedTuple):
    """Seconds from the last good message, or the kill, to a braking command, and from the cure to driving on."""

    braking_s: float
    recovery_s: float
    said: set[str]


class Bench:
    """The three nodes, live, around a stand-in car."""

    def __init__(self, car: StandInCar, nodes: dict[str, NodeProcess], steady_s: float) -> None:
        self._car, self._nodes, self._steady_s = car, nodes, steady_s

    def trial(self, fault: str) -> Trial:
        """`fault` is one of the car's, or the node to kill."""
        car, node = self._car, self._nodes.get(fault)

        def is_reported() -> bool:
            return any(FAULTS[fault] in problem for problem in car.said)

        self._drive(self._steady_s)
        car.said.clear()
        began_s, car.fault = time.monotonic(), fault
        if node:
            node.process.kill()
        self._until(lambda: bool(car.brake_s and (node or is_reported())))
        braking_s = (car.brake_s or 0.0) - car.good_s.get(fault.partition("_")[0], began_s)
        cured_s, car.fault = time.monotonic(), ""
        if node:
            node.process.wait()
            node.restart({})
        self._drive(0)
        recovery_s = time.monotonic() - cured_s
        self._until(is_reported)
        return Trial(braking_s, recovery_s, set(car.said))

    def _drive(self, seconds: float) -> None:
        """Until nothing has stopped the car for so long."""
        stopped_s = time.monotonic()

        def is_steady() -> bool:
            nonlocal stopped_s
            if self._car.stop_s is not None or self._car.brake_s is not None:
                stopped_s = time.monotonic()
                return False
            return time.monotonic() - stopped_s >= seconds

        self._until(is_steady)

    def _until(self, condition: Callable[[], bool]) -> None:
        deadline_s = time.monotonic() + _PATIENCE_S
        while not condition():
            self._car.step()
            for node in self._nodes.values():
                if node.name != self._car.fault and node.process.poll() is not None:
                    raise InputError("stop", node.cause_of_death())
            if time.monotonic() > deadline_s:
                raise InputError("stop", f"the nodes do not answer, and last said: {'; '.join(sorted(self._car.said))}")


@contextmanager
def running_nodes(rate_hz: float, steady_frames: int = _STEADY_FRAMES) -> Iterator[Bench]:
    graph = Graph(image_topic("front"))
    specs = [spec for spec in graph.nodes() if spec.name in (FUSION, PLANNER)]
    specs.append(_spec(FOLLOWER, ("trajectory", "odometry"), ("command",)))
    with ExitStack() as cleanup:
        os.environ.update(cleanup.enter_context(claimed_domain(live=False)))
        os.environ.update(transport_environment())
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="lanestack-")))
        cleanup.enter_context(freeing_dead_segments())
        nodes = [NodeProcess(spec, folder) for spec in specs]
        cleanup.callback(stop_all, nodes)
        init_ros(ros_arguments(_spec(stand_in_car.NAME, stand_in_car.INPUTS, stand_in_car.OUTPUTS), folder), folder)
        cleanup.callback(rclpy.shutdown)
        car = cleanup.enter_context(closing(StandInCar(rate_hz)))
        yield Bench(car, {node.name: node for node in nodes}, steady_frames / rate_hz)


def benchmark(trials: int, rate_hz: float) -> dict[str, Any]:
    with running_nodes(rate_hz) as bench:
        results = {fault: [bench.trial(fault) for _ in range(trials)] for fault in FAULTS}
    return {
        "max_ms": round(max(trial.braking_s for each in results.values() for trial in each) * 1e3),
        **{fault: _figures(each) for fault, each in results.items()},
        "input": f"lanes at {rate_hz:g} Hz and odometry at 50 Hz, {trials} trials of each fault",
        "hardware": f"{platform.machine()} CPU, {os.cpu_count()} cores",
    }


def _figures(trials: Sequence[Trial]) -> dict[str, Any]:
    braking_ms = [trial.braking_s * 1e3 for trial in trials]
    return {
        "p50_ms": round(median(braking_ms)),
        "max_ms": round(max(braking_ms)),
        "recovery_p50_ms": round(median(trial.recovery_s for trial in trials) * 1e3),
        "diagnostics": sorted(set.intersection(*(trial.said for trial in trials))),
    }


def _spec(name: str, inputs: Sequence[str], outputs: Sequence[str]) -> NodeSpec:
    sides = [("input", role) for role in inputs] + [("output", role) for role in (*outputs, "diagnostics")]
    return NodeSpec(name, {"pacing": "live"}, [(f"~/{side}/{role}", SHARED_TOPICS[role].name) for side, role in sides])
