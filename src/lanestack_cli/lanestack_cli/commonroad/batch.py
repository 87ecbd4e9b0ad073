"""`lanestack plan` from its tasks to its report."""

import json
import multiprocessing
import os
import signal
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from threading import Thread

from lanestack_cli.commonroad.task import BAD_FILE, FAILED, Result, Task, carry_out
from lanestack_cli.console import progress_bar, say
from lanestack_cli.interruption import end_with_the_command

FORMAT_VERSION = 1
_MOST_PROCESSES = 8
_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130


def run_batch(tasks: Sequence[Task], processes: int | None, as_json: bool) -> int:
    """Returns the exit status, which is 0 however the car drove. An early end reports the files that were done."""
    results: list[Result] = []
    status = 0
    with progress_bar("Driving", len(tasks)) as advance:
        try:
            for result in _carry_out_all(tasks, processes):
                results.append(result)
                if result["outcome"] in (BAD_FILE, FAILED):
                    say(f"lanestack: {result['detail']}")
                    status = max(status, _BAD_INPUT if result["outcome"] == BAD_FILE else _FAILED)
                elif flaws := result["map_flaws"]:
                    more = f", and {len(flaws) - 1} more" if flaws[1:] else ""
                    say(f"{result['file']}: passed over a flaw in the map ({flaws[0]}){more}")
                advance()
        except BrokenExecutor:
            say("lanestack: a scenario's process was killed. If memory ran out, lower --jobs")
            status = _FAILED
        except KeyboardInterrupt:
            status = _INTERRUPTED
    outcomes = Counter(result["outcome"] for result in results)
    if as_json:
        totals = {"scenarios": len(results), "reached": outcomes["reached"], "outcomes": dict(sorted(outcomes.items()))}
        print(json.dumps({"format_version": FORMAT_VERSION, **totals, "results": results}))
    elif driven := [result for result in results if "solution" in result]:
        print(_table(driven))
        others = "".join(f"; {outcome}: {count}" for outcome, count in sorted(outcomes.items()) if outcome != "reached")
        print(f"reached {outcomes['reached']} of {len(results)}{others}")
    return status


def _table(results: Sequence[Result]) -> str:
    names = [Path(result["file"]).stem for result in results]
    width = max(map(len, names))
    return "\n".join(
        f"{name:{width}}  {result['outcome']:11}  {result['time_s']:5.1f} s  {result['detail']}".rstrip()
        for name, result in zip(names, results, strict=True)
    )


def _carry_out_all(tasks: Sequence[Task], processes: int | None) -> Iterator[Result]:
    """In their order."""
    processes = min(processes or min(len(os.sched_getaffinity(0)), _MOST_PROCESSES), len(tasks))
    if processes <= 1:
        yield from map(carry_out, tasks)
        return
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.setdefault(name, "1")
    with ProcessPoolExecutor(processes, multiprocessing.get_context("spawn"), _start_worker) as pool:
        yield from pool.map(carry_out, tasks)


def _start_worker() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it without a traceback
    Thread(target=end_with_the_command, daemon=True).start()
