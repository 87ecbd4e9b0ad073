"""`lanestack bench`: how fast a stage is, beside a baseline in the same run."""

import subprocess
import sys
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from lanestack_cli.commands import bev
from lanestack_cli.commands.bench_bag import bag
from lanestack_cli.commands.bench_faults import memory, stop
from lanestack_cli.commands.bench_label import label
from lanestack_cli.commands.bench_planner import planner
from lanestack_cli.commands.bench_sim import sim
from lanestack_cli.commands.bench_transport import transport
from lanestack_cli.commands.options import (
    Device,
    DeviceOption,
    Engine,
    EngineOption,
    JsonOption,
    ModelOption,
)
from lanestack_cli.console import print_result, progress_bar, say
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame

app = typer.Typer(help="Time a stage.", no_args_is_help=True)
app.command()(transport)
app.command()(planner)
app.command()(sim)
app.command()(memory)
app.command()(stop)
app.command()(bag)
app.command()(label)
app.command("bev")(bev.bench)


class Backbone(str, Enum):
    RESNET18 = "resnet18"
    RESNET34 = "resnet34"
    DLA34 = "dla34"


@app.command()
def lanes(
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    frames: Annotated[int, typer.Option(min=1, help="How many to time. The baseline stops at 200.")] = 200,
    as_json: JsonOption = False,
    cameras: Annotated[int, typer.Option(min=1, max=8, help="How many cameras' frames make a batch.")] = 1,
    backbone: Annotated[Backbone | None, typer.Option(help="Time this one, with random weights.")] = None,
    engine: EngineOption = Engine.AUTO,
) -> None:
    """From raw 1280×960 frames on the host to lanes on the host, beside plain float32 PyTorch."""
    from lane_perception.benchmark.latency import baseline_count, benchmark
    from lane_perception.benchmark.untrained import write_untrained_model
    from lane_perception.stage import LaneSettings, check_settings

    if model and backbone:
        raise InputError("--backbone", "a model file has its own backbone; give --model or --backbone")
    settings = LaneSettings(model=model, device=device.value, engine=engine.value)
    check_settings(settings)
    inputs, camera = _simulated_frames()
    with TemporaryDirectory() as folder:
        if backbone:
            settings = settings.model_copy(update={"model": str(Path(folder, "untrained.safetensors"))})
            write_untrained_model(settings.model_path, backbone.value, inputs[0], camera)
        with progress_bar("Timing", frames + baseline_count(frames, cameras)) as advance:
            result = benchmark(settings, inputs, camera, frames, advance, cameras)
    print_result(result, as_json)


@app.command()
def nms(model: ModelOption = "", as_json: JsonOption = False) -> None:
    """NMS and decoding of 192 candidates on the GPU, beside a copy to the host and NumPy."""
    from lane_perception.stage import LaneSettings, check_settings

    settings = LaneSettings(model=model, device="cuda")
    check_settings(settings)

    from lane_perception.benchmark.nms import benchmark_nms

    print_result(benchmark_nms(settings, *_simulated_frames(), count=200), as_json)


@app.command()
def board(model: ModelOption = "", engine: EngineOption = Engine.AUTO, as_json: JsonOption = False) -> None:
    """A GPU machine's budget: lanes for one camera and for eight, NMS and transport, each in a fresh process."""
    from lane_perception.stage import LaneSettings, check_settings

    check_settings(LaneSettings(model=model, device="cuda"))
    one = ["lanes", "--device=cuda", "--frames=1000", f"--model={model}", f"--engine={engine.value}"]
    failed = False
    for arguments in (one, [*one, "--cameras=8"], ["nms", f"--model={model}"], ["transport"]):
        say(f"lanestack bench {' '.join(arguments)}")
        command = [sys.executable, "-m", "lanestack_cli", "bench", *arguments, *["--json"] * as_json]
        failed |= subprocess.run(command, check=False).returncode != 0
    raise typer.Exit(2 if failed else 0)


def _simulated_frames() -> tuple[list[Frame], Camera]:
    from drive_sim.drive import Drive

    drive = Drive()
    return [frame for frame, _ in drive.frames(8)], drive.camera
