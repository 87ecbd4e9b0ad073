"""The lane stage's latency and memory, beside the same work done plainly in PyTorch."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import numpy as np

from lane_perception.benchmark.measure import hardware, memory_mib, percentiles, wall_times_ms
from lane_perception.benchmark.plain import PlainDetector
from lane_perception.runtime.choice import uses_cuda
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane

MAX_BASELINE_FRAMES = 200
_FRAME_PERIOD_S = 1 / 36

_Detect = Callable[[Sequence[Frame]], list[tuple[Lane, ...]]]


def baseline_count(count: int, cameras: int) -> int:
    return min(count, MAX_BASELINE_FRAMES // cameras)


def benchmark(
    settings: LaneSettings,
    frames: Sequence[Frame],
    camera: Camera,
    count: int,
    advance: Callable[[], None],
    cameras: int = 1,
) -> dict[str, object]:
    """Wall-clock times of `count` batches, after one warming pass over them. Each camera has its own copy of `frames`.

    `advance` is called after each batch, and then `baseline_count` times more.
    """
    on_gpu = uses_cuda(settings.device)
    rig = [replace(camera, name=f"{camera.name}{index}") for index in range(cameras)]
    turns = [[frames[(turn + index) % len(frames)] for index in range(cameras)] for turn in range(len(frames))]
    batches = [[replace(frame, pixels=frame.pixels.copy()) for frame in turn] for turn in turns]

    with closing(LaneStage(settings, cameras)) as stage:

        def detect(batch: Sequence[Frame]) -> list[tuple[Lane, ...]]:
            return [found.lanes for found in stage.process_batch(batch, rig)]

        lanes = _lanes_per_frame(detect, batches)
        before = memory_mib(on_gpu)
        ours = percentiles(wall_times_ms(detect, batches, count, advance))
        after = memory_mib(on_gpu)
        if on_gpu:  # between a camera's frames, caches grow cold and cores fall asleep
            paced = wall_times_ms(detect, batches, min(count, 72), lambda: time.sleep(_FRAME_PERIOD_S))
            ours |= percentiles(paced, "paced_")

    plain = PlainDetector(settings.model_path, camera, "cuda" if on_gpu else "cpu")
    plain_lanes = _lanes_per_frame(plain, batches)
    theirs = percentiles(wall_times_ms(plain, batches, baseline_count(count, cameras), advance), "baseline_")
    return {
        **ours,
        "lanes_per_frame": lanes,
        **theirs,
        "baseline_lanes_per_frame": plain_lanes,
        **{f"{where}_memory_mib": size for where, size in after.items()},
        **{f"{where}_memory_growth_mib": round(size - before[where], 1) for where, size in after.items()},
        "hardware": hardware(on_gpu),
        "backend": stage.backend,
        **({"warnings": stage.warnings} if stage.warnings else {}),
        "baseline": plain.name,
        "backbone": plain.card.backbone,
        "input": f"{frames[0].width}x{frames[0].height} {frames[0].encoding}",
        "cameras": cameras,
        "frames": count,
    }


def _lanes_per_frame(detect: _Detect, batches: Sequence[Sequence[Frame]]) -> float:
    return float(np.mean([len(lanes) for batch in batches for lanes in detect(batch)]))
