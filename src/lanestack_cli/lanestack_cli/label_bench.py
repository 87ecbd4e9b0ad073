"""What the number of drives costs `lanestack label` in time and memory."""

import os
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from data_engine.jobs import Cluster
from data_engine.jobs.job import peak_memory_mib
from data_engine.labels import LabelSettings, publish
from data_engine.labels.drives import label_drives
from data_engine.review import write_page
from lanestack_core.errors import InputError


def measure_labelling(drive: Path, settings: LabelSettings, drives: int, workers: int) -> dict[str, float]:
    """So many copies of the drive, and ten times as many. Each job gets a fresh process, and a fresh Ray."""
    result: dict[str, float] = {"workers": workers}
    for prefix, count in (("", drives), ("tenfold_", 10 * drives)):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            copies = [_copy(drive.resolve(), Path(folder, str(number))) for number in range(count)]
            cost = process.submit(_cost, drive, copies, Path(folder, "labels"), settings, workers).result()
        result |= {prefix + name: round(value, 1) for name, value in cost.items()}
    return result


def _copy(drive: Path, folder: Path) -> Path:
    folder.mkdir()
    if drive.is_dir():
        return shutil.copytree(drive, folder / drive.name, copy_function=os.symlink)
    return shutil.copyfile(drive, folder / drive.name)


def _cost(drive: Path, copies: list[Path], out: Path, settings: LabelSettings, workers: int) -> dict[str, float]:
    started_s, started_cpu_s = time.monotonic(), time.process_time()
    outcomes = list(label_drives(copies, out, settings, Cluster(workers=workers)))
    if failed := next((each for each in outcomes if each.error), None):
        raise InputError(drive, failed.error.removeprefix(f"{failed.drive}: "))
    pictures = publish(out)["pictures"]
    write_page(out)
    return {
        "drives": len(copies),
        "pictures": pictures,
        "wall_s": time.monotonic() - started_s,
        "work_cpu_s": sum(each.cpu_s for each in outcomes),
        "worker_peak_mib": max(each.peak_memory_mib for each in outcomes),
        "command_cpu_s": time.process_time() - started_cpu_s,
        "command_peak_mib": peak_memory_mib(),
    }
