"""`lanestack label`, `review` and `eval labels`."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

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
from lanestack_cli.commands.options import Device, JsonOption
from lanestack_cli.console import print_result, progress_bar, say
from lanestack_core.errors import InputError

MapOption = Annotated[Path, typer.Option("--map", metavar="MAP", help="What `lanestack map` wrote.")]
MinConfidence = Annotated[
    float | None,
    typer.Option(min=0, max=1, help="A less certain picture needs accepting.", show_default="as before, at first 0.5"),
]


def label(
    drives: DrivesArgument,
    map_path: MapOption,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The label folder. Drives that it holds are kept.")],
    rate: Annotated[float, typer.Option(metavar="HZ", min=0.01, max=1000, help="Pictures of each camera.")] = 5,
    min_confidence: MinConfidence = None,
    detector: Annotated[
        str,
        typer.Option(metavar="MODEL", envvar="LANESTACK_DETECTOR", help="A folder, a name on the model hub, or none."),
    ] = "auto",
    device: Annotated[Device, typer.Option(help="Where the detector runs.")] = Device.AUTO,
    rig: RigOption = "",
    topic: TopicOption = "",
    odom_topic: OdomTopicOption = "",
    ray: RayOption = None,
    workers: WorkersOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace labels from another map or other settings.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Locate drives in a map, and label their pictures from it. An interrupted run goes on where it stopped."""
    from data_engine.jobs import Cluster
    from data_engine.labels import LabelSettings, publish
    from data_engine.labels.drives import label_drives
    from data_engine.review import write_page

    drives = distinct_drives(drives)
    settings = LabelSettings(
        map=map_path.expanduser(),
        detector=_ready(detector),
        device=device.value,
        rate_hz=rate,
        rig=absolute(rig),
        topic=topic,
        odometry_topic=odom_topic,
    )
    cluster = Cluster(ray, workers, gpu=device is not Device.CPU and settings.detector != "none")
    outcomes = run_reported("Labelling", label_drives(drives, out, settings, cluster, overwrite), len(drives))
    off_map = sum(outcome.summary["off_map"] for outcome in finished(outcomes))
    result = {
        "labels": "model-labelled",
        **publish(out, min_confidence),
        "off_map": off_map,
        **tally(outcomes, as_json),
        "review": str(write_page(out)),
    }
    print_result(result, as_json)


def review(
    folder: Annotated[Path, typer.Argument(help="What `lanestack label` wrote.")],
    decisions: Annotated[
        list[Path] | None, typer.Argument(metavar="FILE.json", help="Saved by the page.", show_default=False)
    ] = None,
    min_confidence: MinConfidence = None,
    limit: Annotated[int, typer.Option(min=1, help="Undecided pictures on the page.")] = 500,
    as_json: JsonOption = False,
) -> None:
    """Apply a person's decisions to the training lists, and write the review page anew."""
    from data_engine.labels import publish
    from data_engine.review import apply_decisions, write_page

    taken = apply_decisions(folder, decisions or ())
    if taken["outdated"]:
        say(f"{taken['outdated']} decisions are passed over: their labels have changed or gone since they were shown")
    print_result({**publish(folder, min_confidence), **taken, "review": str(write_page(folder, limit))}, as_json)


def evaluate(
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 0,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the drives, the map and the labels.")] = None,
    as_json: JsonOption = False,
) -> None:
    """Map a simulated road on clear days, and score the labels of drives at night, in rain and with a dirty lens."""
    from lanestack_cli.label_scores import CLEAR_TRIPS, CONDITIONS, RESULTS, score_labels

    with TemporaryDirectory() as scratch, progress_bar("Driving", CLEAR_TRIPS + len(CONDITIONS)) as advance:
        if out and any((out / name).exists() for name in RESULTS):
            raise InputError(out, "already holds such results: choose another --out")
        result = score_labels(seed, out or Path(scratch), advance)
    print_result(result, as_json)


def _ready(detector: str) -> str:
    """It is downloaded once, before any worker asks. Labels are kept for long, so none are made without it unasked."""
    from lane_perception.detector.model_folder import find_model
    from lane_perception.detector.stage import DetectorSettings

    if detector != "none":
        try:
            find_model(DetectorSettings(model=detector).model_name, say)
        except InputError as error:
            raise InputError(error.source, f"{error.cause}. Pass --detector FOLDER, or --detector none") from error
    return detector
