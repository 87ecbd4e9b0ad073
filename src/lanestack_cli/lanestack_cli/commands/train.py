"""`lanestack train`: lane models, from a data set or by the starter model's recipe, and the planner's model."""

import math
import os
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lanestack_cli.commands import bev
from lanestack_cli.commands.options import Device, DeviceOption, OverwriteOption, RecordingsArgument
from lanestack_cli.console import progress_bar, say
from lanestack_cli.training_progress import training_progress
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output_file

if TYPE_CHECKING:
    import torch

app = typer.Typer(help="Train a lane model, a BEV model, or the planner's.", no_args_is_help=True)
app.command("bev")(bev.train)


class Backbone(str, Enum):
    RESNET18 = "resnet18"
    RESNET34 = "resnet34"
    DLA34 = "dla34"


_WORKERS = min((os.cpu_count() or 1) - 1, 16)
Out = Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")]
Init = Annotated[Path | None, typer.Option(metavar="MODEL", help="Start from this lane model instead of ImageNet.")]
ImageNet = Annotated[Path | None, typer.Option(metavar="FILE", help="The backbone's weights, instead of the hub's.")]
BatchSize = Annotated[int, typer.Option(min=2)]
LearningRate = Annotated[float, typer.Option(min=0, max=1)]
Minutes = Annotated[float, typer.Option(min=0.01, help="Hurry the schedule so as to end by then.")]
Workers = Annotated[int, typer.Option(min=0, help="Processes that prepare batches.")]
Seed = Annotated[int, typer.Option(min=0, max=10**6)]
Licence = Annotated[str, typer.Option(help="For the model's metadata.")]


@app.command()
def lanes(
    dataset: Annotated[Path, typer.Argument(help="A CULane or TuSimple folder, or one of their list or label files.")],
    out: Out,
    backbone: Annotated[Backbone | None, typer.Option(help="resnet18 by default, or that of --init.")] = None,
    init: Init = None,
    imagenet: ImageNet = None,
    epochs: Annotated[int, typer.Option(min=1)] = 15,
    batch_size: BatchSize = 24,
    learning_rate: LearningRate = 6e-4,
    minutes: Minutes = math.inf,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from where an interrupted run stopped.")] = False,
    seed: Seed = 0,
    workers: Workers = _WORKERS,
    device: DeviceOption = Device.AUTO,
    licence: Licence = "not stated",
    overwrite: OverwriteOption = False,
) -> None:
    """Train CLRNet on labelled pictures. MODEL.state holds the progress until the model is written."""
    from data_engine.labels.folder import is_model_labelled
    from lane_perception.datasets import read_dataset
    from lane_perception.model_card import ModelCard
    from lane_perception.model_file import load_model, save_model
    from lane_perception.training.imagenet import from_imagenet
    from lane_perception.training.loop import Schedule, Trainer
    from lane_perception.training.photos import Photos

    check_output_file(out, overwrite)
    state = out.with_name(f"{out.name}.state")
    if state.exists() and not (resume or overwrite):
        raise InputError(state, "holds an interrupted run: pass --resume, or --overwrite to start again")
    examples, hardware = read_dataset(dataset, "train"), _torch_device(device)
    by_models = "model-labelled " if is_model_labelled(examples[0].image) else ""
    credit = f"{len(examples)} {by_models}pictures of {dataset.resolve().name}"
    if init:
        network, earlier = load_model(init)
        if backbone and backbone.value != earlier.backbone:
            raise InputError(init, f"is built on {earlier.backbone}, not on {backbone.value}")
        card = ModelCard(backbone=earlier.backbone, training_data=f"{earlier.training_data}; {credit}", licence=licence)
    else:
        card = ModelCard(
            backbone=(backbone or Backbone.RESNET18).value, training_data=f"ImageNet; {credit}", licence=licence
        )
        network = from_imagenet(card.backbone, imagenet)

    trainer = Trainer(
        network, Schedule(math.ceil(epochs * len(examples) / batch_size), learning_rate, minutes, seed=seed), hardware
    )
    if resume:
        trainer.resume(state)
    with training_progress("Training") as report:
        trainer.run(Photos(examples, seed=seed).batches(batch_size, trainer.step, workers, hardware), report, state)
    save_model(out, network, card)
    state.unlink()
    say(f"Wrote {out}")


@app.command()
def starter(
    labelled: Annotated[list[Path], typer.Option(metavar="DATASET", help="Pictures with every boundary labelled.")],
    footage: Annotated[list[Path], typer.Option(metavar="DIR", help="Pictures with some labels or none.")],
    shapes: Annotated[Path, typer.Option(metavar="FILE", help="TuSimple's training labels, for real road shapes.")],
    credit: Annotated[Path, typer.Option(metavar="FILE", help="Text that credits the data, for the metadata.")],
    out: Out,
    init: Init = None,
    imagenet: ImageNet = None,
    rounds: Annotated[
        int, typer.Option(min=1, help="Each begins by labelling the footage, once there is a model.")
    ] = 3,
    steps: Annotated[int, typer.Option(min=1, help="In each round.")] = 7000,
    batch_size: BatchSize = 64,
    learning_rate: LearningRate = 8e-4,
    minutes: Minutes = math.inf,
    seed: Seed = 0,
    workers: Workers = _WORKERS,
    device: DeviceOption = Device.AUTO,
    licence: Licence = "Apache-2.0",
    overwrite: OverwriteOption = False,
) -> None:
    """Train on rendered roads and real frames, with self-training. The model is written after each round."""
    from drive_sim.lane_data.real_shapes import fit_shapes
    from drive_sim.lane_data.starter import LOSS_WEIGHTS, RealData, mixed_batches, read_footage
    from lane_perception.datasets import read_dataset, read_tusimple
    from lane_perception.model_card import ModelCard
    from lane_perception.model_file import load_model, save_model
    from lane_perception.training.imagenet import from_imagenet
    from lane_perception.training.loop import Schedule, Trainer

    check_output_file(out, overwrite)
    hardware = _torch_device(device)
    data = RealData(
        labelled=[example for path in labelled for example in read_dataset(path, "train")],
        footage=[example for folder in footage for example in read_footage(folder)],
        shapes=fit_shapes(read_tusimple(shapes)),
    )
    network, earlier = load_model(init) if init else (from_imagenet("resnet18", imagenet), None)
    credits = " ".join(credit.read_text(encoding="utf-8-sig").split())
    card = ModelCard(backbone=earlier.backbone if earlier else "resnet18", training_data=credits, licence=licence)
    for number in range(rounds):
        trainer = Trainer(
            network, Schedule(steps, learning_rate, minutes / rounds, LOSS_WEIGHTS, seed + number), hardware
        )
        teacher = network if init or number else None
        batches = mixed_batches(data, teacher, batch_size, seed + number, workers, hardware)
        with training_progress(f"Round {number + 1} of {rounds}") as report:
            trainer.run(batches, report)
        save_model(out, network, card, eight_bit=True)
    say(f"Wrote {out}")


@app.command()
def planner(
    out: Out,
    recordings: RecordingsArgument = None,
    episodes: Annotated[int, typer.Option(min=0, max=10_000, help="Simulated ones, of five suites in turn.")] = 75,
    credit: Annotated[Path | None, typer.Option(metavar="FILE", help="Text that credits the recordings.")] = None,
    seed: Seed = 0,
    licence: Licence = "not stated",
    overwrite: OverwriteOption = False,
) -> None:
    """Drive the simulator, search its scenes to the end, and fit the neural planner to that and to recorded drivers."""
    from lanestack_cli.commonroad import read_scenario
    from lanestack_cli.planner_training import recipe
    from lanestack_core.yaml_file import read_text
    from planner.learned.model import WIDTHS, save_model

    check_output_file(out, overwrite, [*(recordings or ()), *filter(None, [credit])])
    scenarios = [read_scenario(path) for path in recordings or ()]
    card = recipe.describe(episodes, scenarios, seed, read_text(credit) if credit else "", licence)
    with progress_bar("Collecting", episodes + len(scenarios)) as advance:
        examples = recipe.collect(episodes, scenarios, seed, advance)
    if not examples.of("proposer"):
        raise InputError(f"--episodes {episodes}", "no scene left anything to decide: drive more, or add recordings")
    for name in WIDTHS:
        count = len(examples.of(name))
        say(f"{name}: {count} examples" if count else f"{name}: no examples, so it scores every plan alike")
    save_model(out, recipe.fit_model(examples, card, seed))
    say(f"Wrote {out}")


def _torch_device(device: Device) -> "torch.device":
    import torch

    if device is Device.CUDA and not torch.cuda.is_available():
        raise InputError("--device cuda", f"PyTorch {torch.__version__} finds no GPU")
    return torch.device("cuda" if device is not Device.CPU and torch.cuda.is_available() else "cpu")
