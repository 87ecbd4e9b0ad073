"""`lanestack mine`, `retrain` and `eval loop`: from recorded drives to clips, and from their labels to a model."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from lanestack_cli.commands.job_options import (
    DrivesArgument,
    OdomTopicOption,
    RayOption,
    RigOption,
    TopicOption,
    WorkersOption,
    absolute,
    distinct_drives,
    finished,
    run_reported,
    tally,
)
from lanestack_cli.commands.options import Device, DeviceOption, JsonOption, ModelOption, OverwriteOption
from lanestack_cli.console import print_result, say
from lanestack_cli.training_progress import training_progress
from lanestack_core.errors import InputError

if TYPE_CHECKING:
    from data_engine.retraining.round import RoundReport

_FLAGS = {"rate_hz": "--rate", "before_s": "--before", "after_s": "--after", "triggers": "--trigger"}
_STEPS, _LEARNING_RATE = 400, 1e-4

Keep = Annotated[
    list[Path] | None,
    typer.Option(metavar="DIR", help="Pictures on which the model is to stay as it is. They need no labels."),
]
Tests = Annotated[
    list[Path] | None,
    typer.Option("--test", metavar="DATASET", help="A CULane or TuSimple data set on which it must not get worse."),
]
Steps = Annotated[int, typer.Option(min=1, help="Each takes three mined pictures, and one to keep.")]
Seed = Annotated[int, typer.Option(min=0, max=10**6)]


def mine(
    drives: DrivesArgument,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Gets clips/ and clips.json.")],
    model: ModelOption = "",
    shadow: Annotated[str, typer.Option(metavar="FILE", help="A second lane model to compare with, or starter.")] = "",
    map_path: Annotated[str, typer.Option("--map", metavar="MAP", help="From `lanestack map`.")] = "",
    trigger: Annotated[list[str] | None, typer.Option(metavar="NAME[:THRESHOLD]", help="All by default.")] = None,
    before: Annotated[float, typer.Option(metavar="SECONDS", help="Kept from before a trigger.")] = 4.0,
    after: Annotated[float, typer.Option(metavar="SECONDS", help="Kept from after it.")] = 2.0,
    rate: Annotated[float, typer.Option(metavar="HZ", help="The most frames a second to judge and keep.")] = 10.0,
    detector: Annotated[str, typer.Option(metavar="MODEL", help="Shows the planner vehicles and people.")] = "none",
    vehicle: Annotated[str, typer.Option(metavar="FILE", help="Vehicle file, for the planner.")] = "",
    rig: RigOption = "",
    topic: TopicOption = "",
    odom_topic: OdomTopicOption = "",
    device: DeviceOption = Device.AUTO,
    ray: RayOption = None,
    workers: WorkersOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Run the models and the planner beside recorded drives, and keep the clips in which a trigger fires."""
    from data_engine.jobs import Cluster
    from data_engine.mining.harvest import CLIPS, mine_drives, publish
    from data_engine.mining.replay import ReplaySettings

    files = {"model": model, "map": map_path, "rig": rig, "vehicle": vehicle}
    given = {name: absolute(file) for name, file in files.items()} | {
        "shadow_model": shadow if shadow == "starter" else absolute(shadow),
        "detector": "" if detector.lower() == "none" else absolute(detector) if Path(detector).is_dir() else detector,
        "triggers": ",".join(trigger or ()),
        "topic": topic,
        "odometry_topic": odom_topic,
    }
    try:
        settings = ReplaySettings.model_validate(
            given | {"before_s": before, "after_s": after, "rate_hz": rate, "device": device.value}
        )
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(_FLAGS[str(first["loc"][0])], first["msg"].removeprefix("Value error, ")) from error
    for name, flag, value in (("models_disagree", "--shadow", shadow), ("map_disagrees", "--map", map_path)):
        if name in settings.triggers and not value:
            raise InputError(f"--trigger {name}", f"needs {flag}")

    drives, cluster = distinct_drives(drives), Cluster(ray, workers, gpu=device is not Device.CPU)
    outcomes = run_reported("Mining", mine_drives(drives, out, settings, cluster, overwrite), len(drives))
    mined = finished(outcomes)
    totals = {"drives": len(mined), "frames": sum(each.summary["frames"] for each in mined), **publish(out)}
    print_result(totals | tally(outcomes, as_json) | {"folder": str(out / CLIPS)}, as_json)


def retrain(
    store: Annotated[Path, typer.Option(metavar="DIR", help="Holds the sets, the rounds and the promoted model.")],
    labels: Annotated[
        list[Path] | None, typer.Argument(metavar="LABELS...", help="Folders of `lanestack label` that are to join.")
    ] = None,
    model: Annotated[Path | None, typer.Option(metavar="FILE", help="A new store's model, if not the starter.")] = None,
    keep: Keep = None,
    tests: Tests = None,
    steps: Steps = _STEPS,
    learning_rate: Annotated[float, typer.Option(min=0, max=0.01)] = _LEARNING_RATE,
    tolerance: Annotated[float, typer.Option(min=0, max=100, help="Points that an earlier test may lose.")] = 0.5,
    seed: Seed = 0,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Fine-tune the lane model on labelled clips, compare it with the old one, and promote it only if it is better."""
    from data_engine.retraining import round as retraining
    from lane_perception.training.fine_tuning import Tuning

    for flag, value in (("--learning-rate", learning_rate), ("--tolerance", tolerance)):
        if math.isnan(value):
            raise InputError(flag, "is not a number")
    tuning = Tuning(steps, learning_rate, seed)
    settings = retraining.RoundSettings(model, tests or (), keep or (), tuning, tolerance, device.value)
    with training_progress("Fine-tuning") as report:
        outcome = retraining.retrain(labels or (), store, settings, report)
    if not tests and len(outcome.results) == 1:
        say("There is no earlier test, so nothing shows what the model has forgotten: pass --test")
    print(outcome.model_dump_json() if as_json else _described(outcome))


def evaluate(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the drives and all made from them. A run resumes.")],
    keep: Keep = None,
    tests: Tests = None,
    seed: Seed = 0,
    roads: Annotated[int, typer.Option(min=2, max=100, help="Mapped and mined.")] = 12,
    unseen: Annotated[int, typer.Option(min=1, max=100, help="Other roads, on which both models are scored.")] = 24,
    steps: Steps = _STEPS,
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Map simulated roads, mine and label drives that go out of focus, retrain, and score."""
    from data_engine.retraining.round import RoundSettings
    from lane_perception.training.fine_tuning import Tuning
    from lanestack_cli.whole_loop.run import run_loop

    settings = RoundSettings(None, tests or (), keep or (), Tuning(steps, _LEARNING_RATE, seed), device=device.value)
    print_result(run_loop(out, roads, unseen, settings), as_json)


def _described(outcome: "RoundReport") -> str:
    lines = [", ".join(f"{name}: {count}" for name, count in sorted(outcome.frames.items()))]
    lines += [
        f"{each.test}: {each.old:g} -> {each.new:g} ({each.metric}, in percent, on {each.pictures} pictures)"
        for each in outcome.results
    ]
    verdict = f"Promoted: {outcome.model}" if outcome.promoted else f"Not promoted: {outcome.candidate}"
    return "\n".join([*lines, verdict, *outcome.objections])
