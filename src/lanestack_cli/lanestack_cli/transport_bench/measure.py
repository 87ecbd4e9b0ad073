"""Runs the writer and the reader, once for each transport, and works out the figures."""

import json
import os
import platform
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from lanestack_cli.nodes.domain import claimed_domain
from lanestack_cli.nodes.process import NodeProcess, stop_all
from lanestack_cli.transport_bench import reader, writer
from lanestack_cli.transport_bench.load import ENCODING, HEIGHT, RATE_HZ, READER, WIDTH, WRITER, Settings
from lanestack_core.errors import InputError
from lanestack_core.graph import NodeSpec
from lanestack_core.ros.transport import freeing_dead_segments, transport_environment

_STARTING_S = 60


def benchmark(cameras: int, seconds: float, advance: Callable[[], None]) -> dict[str, object]:
    """`advance` is called about once a second."""
    exposures = round(seconds * RATE_HZ)
    with claimed_domain(live=False) as domain, freeing_dead_segments():
        os.environ.update(domain)
        os.environ.update(transport_environment())
        ours, plain = (_measure(ring, cameras, exposures, advance) for ring in (True, False))
    return {
        **ours,
        **{f"baseline_{name}": value for name, value in plain.items()},
        "hardware": f"{platform.machine()} CPU, {os.cpu_count()} cores",
        "baseline": "sensor_msgs/Image through DDS, best effort, with the nodes' shared-memory profile",
        "input": f"{cameras} x {WIDTH}x{HEIGHT} {ENCODING} at {RATE_HZ} Hz",
        "megabytes_per_s": round(cameras * WIDTH * HEIGHT * 2 * RATE_HZ / 1e6),
        "frames": cameras * exposures,
    }


def _measure(ring: bool, cameras: int, exposures: int, advance: Callable[[], None]) -> dict[str, float | None]:
    seconds = exposures / RATE_HZ
    with tempfile.TemporaryDirectory(prefix="lanestack-") as folder:
        settings = {
            name: Settings(ring=ring, cameras=cameras, exposures=exposures, result=str(Path(folder, f"{name}.json")))
            for name in (WRITER, READER)
        }
        _run(settings, Path(folder), seconds, advance)
        written, read = (json.loads(Path(each.result).read_text(encoding="utf-8")) for each in settings.values())
    return _figures(written, read, cameras * exposures, seconds)


def _run(settings: dict[str, Settings], folder: Path, seconds: float, advance: Callable[[], None]) -> None:
    with ExitStack() as cleanup:
        nodes: list[NodeProcess] = []
        cleanup.callback(stop_all, nodes)
        for name, module, side in ((WRITER, writer, "output"), (READER, reader, "input")):
            remappings = [
                (f"~/{side}/{feed.prefix}{feed.carrier}", feed.topics()[feed.carrier].name)
                for feed in settings[name].feeds()
            ]
            nodes.append(NodeProcess(NodeSpec(name, settings[name].model_dump(), remappings), folder, module.__name__))
        deadline_s = time.monotonic() + seconds + _STARTING_S
        while not (ended := next((node for node in nodes if node.process.poll() is not None), None)):
            if time.monotonic() > deadline_s:
                raise InputError("transport", "the two nodes did not find each other: run lanestack doctor")
            time.sleep(1)
            advance()
        if ended.name != WRITER or ended.process.returncode:
            raise InputError("transport", ended.cause_of_death())


def _figures(written: dict[str, Any], read: list[Any], due: int, seconds: float) -> dict[str, float | None]:
    """Latency counts from the hand-over. Since the exposure, a frame has also waited for the cameras before it."""
    exposures = {(stamp_ns, total): exposed_ns for stamp_ns, exposed_ns, total in written["rows"]}
    delivered = [
        (read_ns - stamp_ns, read_ns - exposures[stamp_ns, total], cpu_s)
        for stamp_ns, read_ns, total, cpu_s in read
        if (stamp_ns, total) in exposures
    ]
    if not delivered:
        return {"p50_ms": None, "p99_ms": None, "delivered": 0.0}
    latencies_ns, ages_ns, cpu_s = zip(*delivered, strict=True)
    return {
        **{f"p{rank}_ms": _percentile_ms(latencies_ns, rank) for rank in (50, 99)},
        **{f"since_exposure_p{rank}_ms": _percentile_ms(ages_ns, rank) for rank in (50, 99)},
        "delivered": len(delivered) / due,
        "cpu_cores": round((written["cpu_s"] + cpu_s[-1] - cpu_s[0]) / seconds, 3),
    }


def _percentile_ms(times_ns: Sequence[int], rank: int) -> float:
    return round(float(np.percentile(times_ns, rank)) * 1e-6, 3)
