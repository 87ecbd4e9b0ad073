"""The optimisation: within a budget of time, resumable, and in one process for each GPU under `torchrun`."""

import io
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, distributed

from bev_fusion.learned.cuda_graph import as_cuda_graph
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.temporal import Recalled
from bev_fusion.learned.training.augment import augment
from bev_fusion.learned.training.clip import Examples
from bev_fusion.learned.training.loss import Lesson, Objective
from bev_fusion.learned.training.optimiser import Optimiser
from bev_fusion.learned.training.replay import Replay
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

STATE_VERSION = 1
_WARM_UP_STEPS, _DECAYS_FROM = 100, 0.35
_REPORT_EVERY_S, _SAVE_EVERY_S = 20, 120


@dataclass(frozen=True)
class Schedule:
    """`steps` and `minutes` are of all runs together, with their start-up. `pause_minutes` are of this run."""

    steps: float = math.inf
    minutes: float = math.inf
    pause_minutes: float = math.inf
    batch_size: int = 16
    learning_rate: float = 3e-3
    seed: int = 0
    compiled: bool = False


class Trainer:
    """`progress` runs from 0 to 1, and `first_job` is where the supply of clips is to go on from."""

    def __init__(self, network: BevNetwork, schedule: Schedule, device: torch.device) -> None:
        self.step, self.progress, self.first_job, self.half = 0, 0.0, 0, device.type == "cuda"
        self._objective = Objective(network).to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._optimiser, self._schedule, self._device = Optimiser(network), schedule, device
        self._losses = torch.compile(self._forward, dynamic=False) if schedule.compiled else self._forward
        self._inputs: list[Tensor] = []  # those of the first step, where the CUDA graph reads them
        self._run: Callable[[], Lesson] | None = None
        self._started_s, self._earlier_s = time.monotonic(), 0.0
        self._rank = distributed.get_rank() if distributed.is_initialized() else 0

    def run(
        self,
        replay: Replay,
        report: Callable[[dict[str, float]], None],
        save: Callable[[], None],
        stopped: Callable[[], bool] = lambda: False,
    ) -> None:
        """Until the end, a pause or `stopped`. The first process calls `save` then and every few minutes."""
        self._objective.train()
        history: list[Tensor] = []
        reported_s = saved_s = stepped_s = -math.inf
        with torch.backends.cudnn.flags(enabled=True, benchmark=True):
            while self.progress < 1:
                losses = self._learn(replay)
                history.append(torch.stack(list(losses.values())))
                now_s = time.monotonic()
                if stepped_s < 0:  # the first step waited for compilers and clips, and is no part of the schedule
                    reported_s = saved_s = stepped_s = now_s
                pauses, stepped_s = self._advance(now_s, now_s - stepped_s, stopped()), now_s
                is_last = pauses or self.progress >= 1
                if self._rank == 0 and (is_last or now_s > reported_s + _REPORT_EVERY_S):
                    rate = len(history) * self._schedule.batch_size / max(now_s - reported_s, 1e-3)
                    figures = dict(zip(losses, torch.stack(history).nanmean(0).tolist(), strict=True))
                    report({"step": self.step, "samples_per_s": rate, "clips": replay.clips_taken} | figures)
                    reported_s = now_s
                if reported_s == now_s or self._rank:
                    history.clear()
                if self._rank == 0 and (is_last or now_s > saved_s + _SAVE_EVERY_S):
                    save()
                    saved_s = now_s
                if pauses:
                    break
        self._objective.eval()

    @property
    def elapsed_s(self) -> float:
        return self._earlier_s + time.monotonic() - self._started_s

    def save(self, state_file: Path, next_job: int) -> None:
        state = {"format_version": STATE_VERSION, "network": self._objective.network.state_dict()}
        state |= {"mean": self._optimiser.mean.clone(), "squares": self._optimiser.squares.clone()}
        state |= {"step": self.step, "progress": self.progress, "elapsed_s": self.elapsed_s, "next_job": next_job}
        torch.save(state, content := io.BytesIO())
        write_atomically(state_file, content.getvalue())

    def resume(self, state_file: Path) -> None:
        try:
            state = torch.load(state_file, map_location=self._device, weights_only=True)
            if state["format_version"] > STATE_VERSION:
                raise ValueError("it needs a newer lanestack")
            self._objective.network.load_state_dict(state["network"])
            self._optimiser.mean.copy_(state["mean"])
            self._optimiser.squares.copy_(state["squares"])
            self.step, self.progress, self.first_job = state["step"], state["progress"], state["next_job"]
            self._earlier_s = state["elapsed_s"]
        except Exception as error:  # a damaged file fails in whichever way the unpickler stumbles
            raise InputError(state_file, f"cannot be resumed: {str(error)[:200]}") from error

    def _learn(self, replay: Replay) -> dict[str, Tensor]:
        schedule, self.step = self._schedule, self.step + 1
        torch.manual_seed(hash((schedule.seed, self._rank, self.step)))
        examples, recalled, slots = replay.draw(schedule.batch_size)
        if not self._run:
            self._inputs, work = [*examples, *recalled], partial(self._backward, examples, recalled)
            self._run = as_cuda_graph(work) if self._device.type == "cuda" else work
        for kept, new in zip(self._inputs, (*examples, *recalled), strict=True):
            kept.copy_(new)
        losses, pushed, new_map = self._run()
        replay.memory.keep(slots, pushed, new_map)
        warm = min(self.step / min(_WARM_UP_STEPS, schedule.steps / 10), 1)
        rate = schedule.learning_rate * warm * min((1 - self.progress) / (1 - _DECAYS_FROM), 1)
        return losses | {"gradient": self._optimiser.step(self.step, rate)}

    def _backward(self, examples: Examples, recalled: Recalled) -> Lesson:
        losses, pushed, new_map = self._losses(examples, recalled)
        torch.stack(list(losses.values())).sum().backward()  # type: ignore[no-untyped-call]
        self._optimiser.gather()
        return {name: loss.detach() for name, loss in losses.items()}, pushed, new_map

    def _forward(self, examples: Examples, recalled: Recalled) -> Lesson:
        augmented = examples._replace(light=augment(examples.light))
        lesson: Lesson = self._objective.forward(augmented, recalled, self.half)
        return lesson

    def _advance(self, now_s: float, took_s: float, stopped: bool) -> bool:
        """Whether to pause. What is left of the schedule is spread over the time that is left."""
        schedule = self._schedule
        left_s = max(60 * schedule.minutes - self.elapsed_s, 0)
        by_time = self.progress + (1 - self.progress) * took_s / (took_s + left_s) if left_s else 1.0
        self.progress = min(max(by_time, self.step / schedule.steps), 1.0)
        pauses = stopped or now_s - self._started_s >= 60 * schedule.pause_minutes
        if distributed.is_initialized():  # all must take the same steps
            agreed = torch.tensor([self.progress, pauses], dtype=torch.float64, device=self._device)
            distributed.all_reduce(agreed, distributed.ReduceOp.MAX)
            self.progress, pauses = agreed[0].item(), bool(agreed[1])
        return pauses
