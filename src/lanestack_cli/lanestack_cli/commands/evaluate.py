"""`lanestack eval`: how right a stage is."""

import json
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands import bev, label, mapping, mine
from lanestack_cli.commands.options import (
    Device,
    DeviceOption,
    Engine,
    EngineOption,
    JsonOption,
    ModelOption,
    RecordingsArgument,
)
from lanestack_cli.console import print_result, progress_bar, say
from lanestack_core.errors import InputError

app = typer.Typer(help="Score a stage against labels.", no_args_is_help=True)
app.command("bev")(bev.evaluate)
app.command("autolabel")(mapping.evaluate)
app.command("labels")(label.evaluate)
app.command("loop")(mine.evaluate)


@app.command()
def lanes(
    dataset: Annotated[Path, typer.Argument(help="A CULane or TuSimple folder, or one of their list or label files.")],
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    engine: EngineOption = Engine.AUTO,
) -> None:
    """TuSimple's accuracy, FP and FN, or CULane's F1, by the kind of labels."""
    from lane_perception.datasets import read_dataset
    from lane_perception.evaluation import culane, tusimple
    from lane_perception.stage import LaneSettings, LaneStage
    from lanestack_core.picture_file import read_picture

    examples = read_dataset(dataset, "test")
    metric = culane.CuLaneMetric() if examples[0].rows is None else tusimple.TuSimpleMetric()
    stage = LaneStage(LaneSettings(model=model, device=device.value, engine=engine.value))
    for warning in stage.warnings:
        say(warning)
    with closing(stage), progress_bar("Scoring", len(examples)) as advance:
        for example in examples:
            picture = read_picture(example.image)
            metric.add([lane.points for lane in stage.detect_still(picture)], example, picture.shape[:2])
            advance()
    print_result(metric.result() | {"images": len(examples), "backend": stage.backend}, as_json)


@app.command()
def objects(
    run: Annotated[Path, typer.Argument(help="The output folder of `lanestack run`, or its frames.jsonl.")],
    labels: Annotated[Path, typer.Argument(help="A CSV file of the drive's true road users, by stamp.")],
    as_json: JsonOption = False,
) -> None:
    """How many of the road users in plain view a run has found, and how many phantoms it had in our lane."""
    from lanestack_cli.object_scores import score_objects

    print_result(score_objects(run / "frames.jsonl" if run.is_dir() else run, labels), as_json)


@app.command()
def calibration(
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first episode's.")] = 0,
    episodes: Annotated[int, typer.Option(min=1, max=1000, help="Their seeds count up from --seed.")] = 4,
    error: Annotated[int, typer.Option(min=0, max=10, metavar="DEG", help="Of the mount's pitch and of its yaw.")] = 2,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """What online calibration leaves of a mount's error, after 20 s of simulated driving in closed loop."""
    from lane_perception.stage import LaneSettings, LaneStage
    from lanestack_cli.rigs.evaluation import drive_miscalibrated

    drives = []
    with closing(LaneStage(LaneSettings(device=device.value))) as stage:
        for each in range(seed, seed + episodes):
            drives.append(drive_miscalibrated(stage, each, error, device.value))
            say(", ".join(f"{key} {value}" for key, value in drives[-1].items()))
    worst = {f"worst_{key}": max(abs(drive[key]) for drive in drives) for key in ("pitch_error_deg", "yaw_error_deg")}
    print_result({"episodes": episodes, **worst} | ({"drives": drives} if as_json else {}), as_json)


@app.command()
def planner(
    recordings: RecordingsArgument = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="The planner's starter model by default.")] = None,
    seed: Annotated[int, typer.Option(min=0, max=90_000, help="Training takes those from 100,000 on.")] = 0,
    episodes: Annotated[int, typer.Option(min=0, max=10_000, help="Simulated ones, of five suites in turn.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """The search with and without the neural planner, at several budgets, and how well its networks rank."""
    from lanestack_cli.commonroad import read_scenario
    from lanestack_cli.planner_training.measuring import measure, tables
    from planner.learned.model import STARTER_MODEL, load_model

    networks, scenarios = load_model(model or STARTER_MODEL), [read_scenario(path) for path in recordings or ()]
    for path, scenario in zip(recordings or (), scenarios, strict=True):
        if scenario.id in networks.card.recordings:
            raise InputError(path, "the model was trained on it: measure on other recordings")
    with progress_bar("Measuring", episodes + len(scenarios)) as advance:
        result = measure(networks, episodes, seed, scenarios, advance)
    if not result["search"]:
        raise InputError(f"--episodes {episodes}", "no scene left anything to decide: drive more, or add recordings")
    print(json.dumps(result) if as_json else tables(result))
