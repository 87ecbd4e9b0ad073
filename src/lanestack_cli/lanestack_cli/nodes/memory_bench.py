"""The memory of every process, while a recorded drive is played through the nodes over and over."""

import os
import re
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

from lanestack_cli.job import Job
from lanestack_cli.nodes.supervisor import run_nodes
from lanestack_cli.runner import record
from lanestack_core.graph import CAMERA, RECORDER, Graph

_WARM_UP_SHARE = 1 / 6
_WINDOW_SHARE = 1 / 30  # each figure is the median over this much of the run
_SAMPLE_PERIOD_S = 1.0


class _Meter:
    """Called after each frame. In lockstep, the next is not sent until it returns."""

    def __init__(self, seconds: float, rate_hz: float, stop: Event) -> None:
        self._seconds, self._period_s, self._stop = seconds, 1 / rate_hz, stop
        self._frames, self._first_s = 0, 0.0
        self.samples: list[tuple[float, dict[str, float]]] = []

    def __call__(self) -> None:
        self._first_s = self._first_s or time.monotonic()
        self._frames += 1
        elapsed_s = time.monotonic() - self._first_s
        if not self.samples or elapsed_s - self.samples[-1][0] >= _SAMPLE_PERIOD_S:
            self.samples.append((elapsed_s, _resident_mib()))
        if elapsed_s >= self._seconds:
            self._stop.set()
        self._stop.wait(self._frames * self._period_s - elapsed_s)

    def at(self, share: float) -> dict[str, float]:
        """By process and in all, up to that share of the run."""
        end_s = share * self.samples[-1][0]
        before = [each for each in self.samples if each[0] <= end_s]
        window = [mib for at_s, mib in before if at_s >= before[-1][0] - _WINDOW_SHARE * self._seconds]
        return {name: round(median(mib[name] for mib in window if name in mib), 1) for name in window[-1]}


def benchmark(source: str, rig: str, minutes: float, rate_hz: float, stop: Event) -> dict[str, Any]:
    """All outputs are written, to a temporary folder. The baseline is the end of the warm-up."""
    meter = _Meter(minutes * 60, rate_hz, stop)
    with TemporaryDirectory(prefix="lanestack-") as folder:
        job = Job(Graph(source, rig, stage_settings={CAMERA: {"loop": True}}), source, Path(folder))
        job.check()
        summary, outcome = record(job, run_nodes, stop, meter)
    if not summary or outcome.failure:
        return {"failure": outcome.failure or "no frame was played"}
    warm, last, seconds = meter.at(_WARM_UP_SHARE), meter.at(1), meter.samples[-1][0]
    return {
        "minutes": round(seconds / 60, 1),
        "frames": summary["frames"],
        "rate_hz": round(summary["frames"] / max(seconds, _SAMPLE_PERIOD_S), 2),
        "plans": summary["status"],
        "baseline_mib": warm,
        "final_mib": last,
        "growth_percent": {name: round(100 * (last[name] / warm[name] - 1), 2) for name in warm if name in last},
    }


def _resident_mib() -> dict[str, float]:
    own = os.getpid()
    processes = {RECORDER: str(own)}
    for pid in Path(f"/proc/{own}/task/{own}/children").read_text().split():
        if node := re.search(r"(\w+)\.yaml", Path(f"/proc/{pid}/cmdline").read_text()):
            processes[node[1]] = pid
    pages = {name: int(Path(f"/proc/{pid}/statm").read_text().split()[1]) for name, pid in processes.items()}
    mib = {name: count * os.sysconf("SC_PAGE_SIZE") / 2**20 for name, count in pages.items()}
    return mib | {"total": sum(mib.values())}
