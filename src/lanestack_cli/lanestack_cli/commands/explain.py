"""`lanestack explain`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import OverwriteOption
from lanestack_core.errors import InputError


def explain(
    drive: Annotated[
        str, typer.Argument(metavar="DRIVE", help="A run's bag or output folder, or any suite of lanestack sim.")
    ],
    at: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="From the drive's first scene.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="The picture.")] = Path("explanation.png"),
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="Of a suite's episode.")] = 0,
    vehicle: Annotated[str, typer.Option(metavar="FILE", help="Vehicle file: size, limits.")] = "",
    params: Annotated[str, typer.Option(metavar="FILE", help="ROS parameter file for planner and follower.")] = "",
    overwrite: OverwriteOption = False,
) -> None:
    """Draw why the planner chose its plan at one moment of a recorded or simulated drive."""
    import cv2

    from drive_sim.loop.episode import EpisodeSettings
    from lanestack_cli.explanation import draw_explanation
    from lanestack_cli.explanation.moments import Moment, replay, simulate
    from lanestack_cli.job import DRIVE
    from lanestack_cli.sim.params import load_params
    from lanestack_core.atomic_file import write_atomically
    from lanestack_core.bags import is_bag
    from lanestack_core.graph import FOLLOWER, PLANNER
    from lanestack_core.output_folder import check_output_file
    from planner.control.stage import FollowerSettings, FollowerStage
    from planner.stage import PlannerSettings, PlannerStage

    if not math.isfinite(at):
        raise InputError("--at", "is not a finite number")
    if out.suffix.lower() != ".png":
        raise InputError(out, "the picture is a PNG, so give --out a name that ends in .png")
    check_output_file(out, overwrite)
    episode, stages = EpisodeSettings(suite=drive, seed=seed, vehicle=vehicle), load_params(params)
    car = episode.load_vehicle()
    planner = PlannerStage(PlannerSettings.model_validate(stages.get(PLANNER, {})), car)
    moment = Moment(planner, at)
    if bag := next(filter(is_bag, (Path(drive, DRIVE), Path(drive))), None):
        replay(bag, moment)
    else:
        simulate(episode, FollowerStage(FollowerSettings.model_validate(stages.get(FOLLOWER, {})), car), moment)
    if not moment.has_come:
        raise InputError("--at", f"{drive} ends after {moment.time_s:.2f} s")

    where, plan, explanation = drive if bag else f"{drive}, seed {seed}", moment.plan, planner.explain()
    title = f"{where}, at {moment.time_s:.1f} s and {plan.speed[0]:.1f} m/s: {plan.status}"
    title += f", {plan.reason}" * bool(plan.reason)
    write_atomically(out, cv2.imencode(".png", draw_explanation(explanation, moment.scene, car, title))[1].tobytes())
    print(title, *explanation.in_words(), sep="\n")
