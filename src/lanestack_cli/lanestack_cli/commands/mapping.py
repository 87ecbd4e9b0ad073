"""`lanestack reconstruct`, `lanestack map` and `lanestack eval autolabel`."""

from contextlib import ExitStack
from dataclasses import replace
from enum import Enum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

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
from lanestack_cli.commands.options import Device, DeviceOption, JsonOption, ModelOption, OverwriteOption
from lanestack_cli.console import print_result, progress_bar, results_alone, say

if TYPE_CHECKING:
    from data_engine.mapping.drive_work import DriveWork


class Sensor(str, Enum):
    IMU = "imu"
    WHEELS = "wheels"


OutOption = Annotated[Path, typer.Option(metavar="DIR", help="Output folder.")]
WithoutOption = Annotated[
    list[Sensor] | None, typer.Option(help="A sensor not to use. wheels is all recorded odometry.", show_default=False)
]


def reconstruct(
    drive: Annotated[Path, typer.Argument(help="A bag, a video or a folder of images.")],
    out: OutOption,
    without: WithoutOption = None,
    rig: RigOption = "",
    topic: TopicOption = "",
    odom_topic: OdomTopicOption = "",
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """One drive's trajectory at 100 Hz, with its road's surface and lines in 3D."""
    from data_engine.mapping import build
    from data_engine.mapping.drive_work import TRAJECTORY_FILE
    from data_engine.mapping.reconstruct import RECONSTRUCTION_FILE, Reconstruction
    from lanestack_cli.autolabel.map_folder import MAP_FILES, write_map
    from lanestack_core.output_folder import check_output, staged_output

    names = TRAJECTORY_FILE, RECONSTRUCTION_FILE, *MAP_FILES
    work = _work(without, rig, topic, odom_topic, model, device)
    check_output(out, names, overwrite, [drive])
    with staged_output(out, names, overwrite) as staging, results_alone():
        summary = work(drive, staging)
        summary |= write_map(build.build_map([Reconstruction.load(staging / RECONSTRUCTION_FILE)])[0], staging)
    for warning in summary["warnings"] if as_json else summary.pop("warnings"):
        say(warning)
    print_result(summary, as_json)


def build_map(
    drives: DrivesArgument,
    out: OutOption,
    without: WithoutOption = None,
    rig: RigOption = "",
    topic: TopicOption = "",
    odom_topic: OdomTopicOption = "",
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    ray: RayOption = None,
    workers: WorkersOption = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace the map. Drives that have not changed are not done again.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """One vector map from drives over the same roads, also as Lanelet2. An interrupted run goes on where it stopped."""
    from data_engine.jobs import Cluster, run_jobs
    from data_engine.mapping import build
    from data_engine.mapping.reconstruct import RECONSTRUCTION_FILE, Reconstruction
    from lanestack_cli.autolabel.map_folder import MAP_FILES, write_map
    from lanestack_core.output_folder import check_output, staged_output

    drives, work = distinct_drives(drives), _work(without, rig, topic, odom_topic, model, device)
    check_output(out, MAP_FILES, overwrite, drives)
    cluster = Cluster(ray, workers, gpu=device is not Device.CPU)
    jobs = run_jobs(work, drives, out / "reconstructions", work.fingerprint, cluster, overwrite)
    outcomes = sorted(run_reported("Reconstructing", jobs, len(drives)), key=lambda each: drives.index(each.drive))
    done = finished(outcomes)
    vector_map, locations = build.build_map([Reconstruction.load(each.folder / RECONSTRUCTION_FILE) for each in done])
    for outcome, location in zip(done, locations, strict=True):
        if location is None:
            error = f"{outcome.drive}: shares no ground with the map"
            say(f"skipped {error}")
            outcomes[outcomes.index(outcome)] = replace(outcome, error=error, resumed=False)
    with staged_output(out, MAP_FILES, overwrite) as staging:
        figures = {"labels": "model-labelled", "drives": len(vector_map.drives), **write_map(vector_map, staging)}
    print_result(figures | tally(outcomes, as_json), as_json)


def evaluate(
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first world's.")] = 0,
    worlds: Annotated[int, typer.Option(min=1, max=1000, help="Streets, country roads and highways, in turn.")] = 3,
    trips: Annotated[int, typer.Option(min=1, max=100, help="Through each world.")] = 5,
    distance: Annotated[int, typer.Option(metavar="M", min=40, max=5000, help="Of road that is scored.")] = 130,
    locate: Annotated[
        bool, typer.Option("--locate", help="Also locate a trip at night, one in rain and one with a muddy lens.")
    ] = False,
    without: WithoutOption = None,
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Keeps the worlds, bags and maps.")] = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """The line error, coverage and drift of maps made from simulated trips, with noisy sensors and the lane model."""
    from lanestack_cli.autolabel.evaluation import HARD_CONDITIONS, Trial, evaluate_world, report
    from lanestack_core.output_folder import staged_output

    settings, results = _work(without, "", "", "", model, device).settings, []
    trial = Trial(trips, distance, settings, HARD_CONDITIONS if locate else {})
    names = {each: f"seed-{each}" for each in range(seed, seed + worlds)}
    with ExitStack() as stack:
        kept = stack.enter_context(staged_output(out, list(names.values()), overwrite)) if out else None
        advance = stack.enter_context(progress_bar("Driving and mapping", worlds * (trips + len(trial.located_in))))
        for each, name in names.items():
            with TemporaryDirectory(prefix="lanestack-trips-") as scratch, results_alone():
                results.append(evaluate_world(each, trial, (kept or Path(scratch)) / name, advance))
            say(", ".join(f"{key} {value}" for key, value in report(results[-1:])["worlds"][0].items()))
    print_result({key: value for key, value in report(results).items() if as_json or key != "worlds"}, as_json)


def _work(
    without: list[Sensor] | None, rig: str, topic: str, odom_topic: str, model: str, device: Device
) -> "DriveWork":
    """A bad rig or model is refused here, and not once for each drive."""
    from data_engine.mapping.drive_work import DriveWork
    from data_engine.mapping.reconstruct import ReconstructSettings
    from lane_perception.stage import LaneSettings, check_settings
    from lanestack_core.rig import load_rig

    load_rig(rig := absolute(rig))
    check_settings(lanes := LaneSettings(model=absolute(model), device=device.value, online_calibration=False))
    settings = ReconstructSettings.model_validate({"lanes": lanes, "without": [each.value for each in without or ()]})
    return DriveWork(rig, topic, odom_topic, settings)
