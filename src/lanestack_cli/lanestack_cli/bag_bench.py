"""What a bag's length costs in time and memory."""

import re
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from threading import Event

import cv2
import numpy as np
from rosbags.rosbag2 import StoragePlugin, Writer

from camera_ingest.sources import open_source
from lanestack_core.frame import Frame
from lanestack_core.graph import Graph, image_topic, topics
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.images import jpeg_fields
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.typestore import serialise, typestore

_PERIOD_NS = 50_000_000
_SPEED_MPS = 15.0


def measure_bags(frames: int, storage: str, whole: bool) -> dict[str, float]:
    """Each bag gets a fresh process. The time of a bag of one frame, which is that of starting, is taken off."""
    costs = []
    for count in (1, frames, 10 * frames):
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as process:
            _write(Path(folder, "bag"), count, storage)
            costs.append(process.submit(_cost, Path(folder), whole).result())
    (start_s, _), (short_s, short_mib), (long_s, long_mib) = costs
    return {
        "frames": frames,
        "cpu_s": round(short_s - start_s, 2),
        "tenfold_cpu_s": round(long_s - start_s, 2),
        "peak_mib": round(short_mib, 1),
        "tenfold_peak_mib": round(long_mib, 1),
    }


def _write(path: Path, frames: int, storage: str) -> None:
    """A straight road as 320×192 JPEG at 20 Hz, with odometry."""
    road, noise = np.full((192, 320, 3), 80, np.uint8), np.random.default_rng(0)
    road[:96] = (220, 190, 160)
    for x in (-200, 40, 280, 520):
        cv2.fillConvexPoly(road, np.array([(160, 96), (x - 5, 192), (x + 5, 192)]), (235, 235, 235), cv2.LINE_AA)
    named = topics(image_topic("front"))
    with Writer(path, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connections = [
            writer.add_connection(named[role].name, named[role].type, typestore=typestore())
            for role in ("odometry", "compressed_image")
        ]
        for stamp_ns in range(_PERIOD_NS, (frames + 1) * _PERIOD_NS, _PERIOD_NS):
            odometry = Odometry(stamp_ns, Pose.from_euler(_SPEED_MPS * stamp_ns * 1e-9), _SPEED_MPS)
            picture = road + noise.integers(0, 16, road.shape, np.uint8)  # the same again would be a frozen camera
            messages = odometry_fields(odometry), jpeg_fields(Frame(stamp_ns, picture), "")
            for connection, fields in zip(connections, messages, strict=True):
                writer.write(connection, stamp_ns, serialise(connection.msgtype, fields))


def _cost(folder: Path, whole: bool) -> tuple[float, float]:
    """CPU seconds, and the peak of resident memory in MiB."""
    bag, started_s = str(folder / "bag"), time.process_time()
    if whole:
        from lanestack_cli.in_process import run_in_process
        from lanestack_cli.job import Job
        from lanestack_cli.runner import record

        record(Job(Graph(bag), bag, folder / "out", in_process=True), run_in_process, Event(), lambda: None)
    else:
        for _ in open_source(bag).captures():
            pass
    # Unlike getrusage's, this peak leaves out the parent's memory from before the process began.
    (peak_kib,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return time.process_time() - started_s, int(peak_kib) / 1024
