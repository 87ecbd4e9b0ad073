"""`lanestack train bev`, from its files to its model."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from torch import distributed

from bev_fusion.learned.layout import Size
from bev_fusion.learned.model_card import BevCard
from bev_fusion.learned.model_file import save_model
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.training.clip import Clip
from bev_fusion.learned.training.loop import Schedule, Trainer
from bev_fusion.learned.training.nuscenes.clips import NuScenes, on_device
from bev_fusion.learned.training.recorded.clips import RecordedDrives, is_label_folder
from bev_fusion.learned.training.replay import Replay
from bev_fusion.learned.training.supply import Supply
from drive_sim.bev_data.painter import Painter
from drive_sim.bev_data.takes import lay_out
from lanestack_cli.console import say
from lanestack_cli.interruption import interruption
from lanestack_core.errors import InputError

Source = tuple[Callable[[int], Sequence[Any]], Callable[[Sequence[Any]], list[Clip]], str]


@dataclass(frozen=True)
class Data:
    """Simulated, unless there is a `folder`. `clips` are held at once, and each is played at least `plays` times."""

    folder: Path | None
    scenes: set[str] | None
    clips: int
    frames: int
    plays: float
    workers: int


def train(
    network: BevNetwork, card: BevCard, data: Data, schedule: Schedule, device: torch.device, out: Path, resume: bool
) -> bool:
    """False if it was interrupted. Until the end, `out` is the model so far, and the state lies beside it."""
    state = state_file(out)
    with ExitStack() as stack:
        interrupted, rank = stack.enter_context(interruption()), stack.enter_context(_process_group(device))
        trainer = Trainer(network, schedule, device)
        if resume:
            trainer.resume(state)
        prepare, finish, credit = _source(data, card.size, device, [schedule.seed, rank], stack)
        sources = [*card.training_data.split("; "), credit]
        card = card.model_copy(update={"training_data": "; ".join(dict.fromkeys(filter(None, sources)))})
        supply = stack.enter_context(closing(Supply(prepare, trainer.first_job, data.workers, say)))
        seed = [schedule.seed, rank, trainer.step]
        replay = Replay(lambda *order: finish(supply.take(*order)), card.size, data.clips, data.plays, device, seed)

        def report(figures: dict[str, float]) -> None:
            values = ", ".join(f"{name} {round(value, 3):g}" for name, value in figures.items())
            say(f"{math.floor(100 * trainer.progress)}% after {trainer.elapsed_s:.0f} s: {values}")

        def save() -> None:
            trainer.save(state, supply.next)
            save_model(out, network, card)

        trainer.run(replay, report, save, interrupted.is_set)
    if rank == 0 and trainer.progress >= 1:
        state.unlink(missing_ok=True)
        say(f"Wrote {out}")
    elif rank == 0:
        say(f"Paused at {trainer.progress:.0%}. The same command with --resume goes on from {state}")
    return not interrupted.is_set()


def state_file(out: Path) -> Path:
    return out.with_name(f"{out.name}.state")


def _source(data: Data, size: Size, device: torch.device, seed: list[int], stack: ExitStack) -> Source:
    if data.folder is None:
        painter = Painter(size, "cuda" if device.type == "cuda" else "cpu")
        return partial(lay_out, size, data.frames, "-".join(map(str, seed))), painter.paint, "lanestack's simulator"
    if is_label_folder(data.folder):
        if data.scenes:
            raise InputError("--scenes", "is for a nuScenes folder only")
        drives = RecordedDrives(data.folder, size, data.frames, seed)
        credit = f"{drives.drives} model-labelled drives of {data.folder.resolve().name}"
        return drives.prepare, partial(on_device, device=device), credit
    scratch = Path(stack.enter_context(TemporaryDirectory(prefix="lanestack-scenes-")))
    recordings = NuScenes(data.folder, data.scenes, scratch, size, data.frames, seed)
    return (
        recordings.prepare,
        partial(on_device, device=device),
        f"{recordings.scenes} scenes of {data.folder.resolve().name}",
    )


@contextmanager
def _process_group(device: torch.device) -> Iterator[int]:
    """This process's rank. Under `torchrun`, each takes a GPU of its own."""
    if not distributed.is_torchelastic_launched():
        yield 0
        return
    if device.type == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    distributed.init_process_group("nccl" if device.type == "cuda" else "gloo")
    try:
        yield distributed.get_rank()
    finally:
        distributed.destroy_process_group()
