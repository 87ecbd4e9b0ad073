"""How fast frames and training samples are drawn, each beside a baseline."""

import itertools
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numba
import torch
from torch import nn
from torch.nn import functional as F

from drive_sim.cameras import SimulatedRig, default_rig
from drive_sim.cameras.devices import DeviceName, open_device
from drive_sim.maps import MapSpec, generate
from drive_sim.samples import Batch, SampleSettings, batches
from drive_sim.samples.tour import Tour
from drive_sim.traffic import TrafficSettings
from drive_sim.truth import Semantic
from drive_sim.world import Look, build_world
from lane_perception.benchmark.measure import hardware, percentiles, wall_times_ms
from lane_perception.network.resnet import ResNet
from lanestack_core.arrays import Array

_RATE_HZ = 36
_TOWN = MapSpec(road="urban", lanes=2, two_way=True, features=("crossroads", "crossing"), controls=("priority",))
_RUSH_HOUR = TrafficSettings(vehicles_per_km=(35, 35), cyclists_per_km=(6, 6), pedestrians_per_km=(60, 60))
_BASELINE_ROUNDS = 2


@dataclass(frozen=True)
class _Effort:
    rounds: int  # of all the cameras
    batch_size: int
    batches: int
    workers: int
    settings: SampleSettings


def benchmark(device: DeviceName, say: Callable[[str], None]) -> dict[str, object]:
    on_gpu = open_device(device).name == "cuda"
    if on_gpu:
        effort = _Effort(10 * _RATE_HZ, 8, 512, max(len(os.sched_getaffinity(0)) - 2, 1), SampleSettings())
    else:
        effort = _Effort(4, 1, 2, 0, SampleSettings(steps=2))
    say("Timing frames. The first run also compiles the kernels.")
    frames = _frame_figures("cuda" if on_gpu else "cpu", effort)
    say("Timing training samples.")
    return {**frames, **_sample_figures("cuda" if on_gpu else "cpu", effort), "hardware": hardware(on_gpu)}


def _frame_figures(device: DeviceName, effort: _Effort) -> dict[str, object]:
    """The traffic is worked out beforehand. The baseline of the GPU is all CPU cores, and that of the CPU one core."""
    with TemporaryDirectory(prefix="lanestack-world-") as folder:
        world, cameras = build_world(generate(_TOWN, 0), folder, Look(clutter=1.5)), default_rig().cameras
        tour, instants = Tour(world, _RUSH_HOUR, 0, 50), []
        for _ in range(effort.rounds):
            instants.append((round(tour.time_s * 1e9), tour.time_s, tour.car.world_from_base, tour.traffic.actors))
            tour.advance(1 / _RATE_HZ)

        def times_ms(device: DeviceName, rounds: int) -> Array:
            rig = SimulatedRig(world, cameras, device=device)
            rig.frames(*instants[0])
            return wall_times_ms(lambda instant: rig.frames(*instant), instants, rounds, lambda: None)

        ours_ms, threads = times_ms(device, effort.rounds), numba.get_num_threads()
        baseline_threads = threads if device == "cuda" else 1
        numba.set_num_threads(baseline_threads)
        baseline_ms = times_ms("cpu", _BASELINE_ROUNDS)
        numba.set_num_threads(threads)
    return {
        "cameras": len(cameras),
        "road_users": len(tour.traffic.actors),
        "frames_per_s": round(1e3 * len(cameras) / ours_ms.mean(), 1),
        **percentiles(ours_ms),
        "baseline_frames_per_s": round(1e3 * len(cameras) / baseline_ms.mean(), 1),
        "baseline_p50_ms": percentiles(baseline_ms)["p50_ms"],
        "baseline_threads": baseline_threads,
    }


def _sample_figures(device: DeviceName, effort: _Effort) -> dict[str, object]:
    size, settings, train = effort.batch_size, effort.settings, _training_step(device)
    stream = batches(size, settings, workers=effort.workers, device=device)

    def samples_per_s(work: Callable[[], object], count: int) -> float:
        torch.get_device_module(device).synchronize()
        started = time.perf_counter()
        for _ in range(count):
            work()
        torch.get_device_module(device).synchronize()
        return round(count * size / (time.perf_counter() - started), 1)

    batch = next(stream)
    samples_per_s(lambda: train(batch), 2)
    alone = samples_per_s(lambda: train(batch), max(effort.batches // 8, 1))
    # The drives that the workers laid out meanwhile would flatter the rate.
    for _ in itertools.islice(stream, ((effort.workers + size // 2) * settings.takes // size + 1) * settings.steps - 1):
        pass
    return {
        "sample_size": f"{batch.images.shape[1]} × {settings.width}×{settings.height}",
        "workers": effort.workers,
        "samples_per_s": samples_per_s(lambda: next(stream), effort.batches),
        "baseline_training_samples_per_s": alone,
        "drawn_and_trained_samples_per_s": samples_per_s(lambda: train(next(stream)), effort.batches),
    }


def _training_step(device: DeviceName) -> Callable[[Batch], None]:
    """A ResNet-18 that learns the pixels' classes, which is less work than any network that fuses cameras."""
    trunk, head = ResNet((2, 2, 2, 2)), nn.Conv2d(512, len(Semantic), 1)
    network = nn.ModuleList([trunk, head]).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), fused=True)

    def step(batch: Batch) -> None:
        with torch.autocast(device, torch.bfloat16, enabled=device == "cuda"):
            scores = head(trunk(batch.images.flatten(0, 1).contiguous(memory_format=torch.channels_last))[-1])
            loss = F.cross_entropy(scores, batch.classes.flatten(0, 1)[:, ::32, ::32].long())
        optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimiser.step()

    return step
