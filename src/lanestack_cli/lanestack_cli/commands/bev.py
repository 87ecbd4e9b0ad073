"""`lanestack train bev`, `eval bev` and `bench bev`."""

import math
import os
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, JsonOption, OverwriteOption
from lanestack_cli.console import print_result, progress_bar
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output, check_output_file


class Backbone(str, Enum):
    REGNET = "regnet"
    RESNET18 = "resnet18"


class Preset(str, Enum):
    STARTER = "starter"
    TINY = "tiny"


Where = Annotated[Device, typer.Option(help="Where frames are drawn and the network runs.")]
Model = Annotated[str, typer.Option(metavar="FILE", help="From `lanestack train bev`.")]
Scale = Annotated[float, typer.Option(min=0.05, max=1, help="Rays for each pixel of a frame, along either side.")]
_SPARE_CORES = 3


def train(
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    dataset: Annotated[
        Path | None,
        typer.Argument(help="A folder of nuScenes or of `lanestack label`, in place of simulated drives."),
    ] = None,
    scenes: Annotated[Path | None, typer.Option(metavar="FILE", help="Names of the folder's scenes to use.")] = None,
    init: Annotated[str, typer.Option(metavar="MODEL", help="Start from this BEV model, or starter.")] = "",
    size: Annotated[
        Preset | None, typer.Option(help="tiny is for trying things on a CPU.", show_default="starter")
    ] = None,
    backbone: Annotated[Backbone | None, typer.Option(show_default="regnet")] = None,
    imagenet: Annotated[Path | None, typer.Option(metavar="FILE", help="timm's weights, for resnet18.")] = None,
    minutes: Annotated[float, typer.Option(min=0.01, help="For the whole schedule, with each run's start-up.")] = 20,
    steps: Annotated[int | None, typer.Option(min=1, help="End sooner, after so many.")] = None,
    pause_after: Annotated[float, typer.Option(metavar="MINUTES", min=0, help="Then save, for --resume.")] = math.inf,
    resume: Annotated[bool, typer.Option("--resume", help="Go on from MODEL.state.")] = False,
    batch_size: Annotated[int, typer.Option(min=2, help="Frames of all cameras, for each process.")] = 16,
    learning_rate: Annotated[float, typer.Option(min=0, max=1)] = 3e-3,
    compiled: Annotated[bool, typer.Option("--compile", help="With torch.compile, which takes minutes.")] = False,
    clips: Annotated[int, typer.Option(min=2, help="Held on the device at once.")] = 128,
    frames: Annotated[int, typer.Option(min=2, max=200, help="In a clip.")] = 20,
    plays: Annotated[float, typer.Option(min=0.1, help="Of a clip, before it may be replaced. inf keeps it.")] = 2,
    seed: Annotated[int, typer.Option(min=0, max=10**6)] = 0,
    workers: Annotated[
        int | None, typer.Option(min=0, help="Processes that prepare clips.", show_default="the cores, less 3")
    ] = None,
    device: Where = Device.AUTO,
    licence: Annotated[str, typer.Option(help="For the model's metadata.")] = "not stated",
    overwrite: OverwriteOption = False,
) -> None:
    """Train the BEV network. Under torchrun, each process takes a GPU."""
    import torch

    from bev_fusion.learned.layout import SIZES
    from bev_fusion.learned.model_card import BevCard, model_path
    from bev_fusion.learned.model_file import load_model, start_from_imagenet
    from bev_fusion.learned.network.bev import BevNetwork
    from bev_fusion.learned.runtime import torch_device
    from bev_fusion.learned.training.loop import Schedule
    from lanestack_cli.bev import training
    from lanestack_core.yaml_file import read_text

    state = training.state_file(out)
    if state.exists() and not (resume or overwrite):
        raise InputError(state, "holds an interrupted run: pass --resume, or --overwrite to start again")
    sources = [path for path in (model_path(init) if init else None, imagenet, scenes) if path]
    check_output_file(out, overwrite or (resume and state.exists()), sources)
    for flag, is_wrong, cause in (
        ("--clips", clips < batch_size, "must be at least --batch-size, as each frame of a batch is of another clip"),
        ("--scenes", scenes and not dataset, "is for a nuScenes folder only"),
        ("--init", init and (size or backbone), "has its own size and backbone"),
        ("--imagenet", imagenet and backbone is not Backbone.RESNET18, "is for --backbone resnet18 only"),
    ):
        if is_wrong:
            raise InputError(flag, cause)
    hardware = torch_device(device.value)

    torch.manual_seed(seed)  # so that all processes start alike
    if init:
        network, card = load_model(model_path(init))
    else:
        shape = SIZES[(size or Preset.STARTER).value].model_copy(
            update={"backbone": (backbone or Backbone.REGNET).value}
        )
        network, card = BevNetwork(shape), BevCard(size=shape, training_data="ImageNet" * bool(imagenet), licence="")
    if imagenet:
        start_from_imagenet(network, imagenet)
    if workers is None:
        workers = max(len(os.sched_getaffinity(0)) // int(os.environ.get("LOCAL_WORLD_SIZE", 1)) - _SPARE_CORES, 0)
    data = training.Data(dataset, set(read_text(scenes).split()) if scenes else None, clips, frames, plays, workers)
    schedule = Schedule(steps or math.inf, minutes, pause_after, batch_size, learning_rate, seed, compiled)
    if not training.train(network, card.model_copy(update={"licence": licence}), data, schedule, hardware, out, resume):
        raise typer.Exit(130)


def evaluate(
    model: Model = "starter",
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first drive's. None of them is trained on.")] = 0,
    episodes: Annotated[int, typer.Option(min=1, max=10_000, help="Their seeds count up from --seed.")] = 16,
    frames: Annotated[int, typer.Option(min=2, max=200, help="In each, 0.2 s apart.")] = 16,
    scale: Scale = 0.35,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="For a picture of each drive's last frame.")] = None,
    device: Where = Device.AUTO,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Drivable and vehicle IoU, centre-line F1 and more, on new worlds; also without memory or with a camera dead."""
    from bev_fusion.learned.model_card import model_path
    from lanestack_cli.bev import evaluation

    seeds = range(seed, seed + episodes)
    if out:
        check_output(out, [f"seed-{each}.png" for each in seeds], overwrite)
    with progress_bar("Scoring", episodes) as advance:
        print_result(evaluation.evaluate(model_path(model), device.value, seeds, frames, scale, out, advance), as_json)


def bench(
    model: Model = "starter",
    frames: Annotated[int, typer.Option(min=1, help="How many to time. The baseline stops at 30.")] = 200,
    plan: Annotated[bool, typer.Option(help="Also time the lane network, the scene and the planner in a row.")] = True,
    scale: Scale = 0.35,
    device: Where = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """From eight raw 1280×960 frames on the host to the scene, beside plain float32 PyTorch."""
    from bev_fusion.learned.model_card import model_path
    from lane_perception.stage import LaneSettings, check_settings
    from lanestack_cli.bev.benchmark import benchmark

    if plan:
        check_settings(LaneSettings(device=device.value))
    with progress_bar("Timing", None) as advance:
        result = benchmark(model_path(model), device.value, frames, scale, plan, advance)
    print_result(result | {"weights": model}, as_json)
