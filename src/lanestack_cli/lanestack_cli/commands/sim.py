"""`lanestack sim`."""

import math
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, JsonOption, ModelOption, OverwriteOption
from lanestack_core.errors import InputError


class Perception(str, Enum):
    TRUTH = "truth"
    CAMERAS = "cameras"


def sim(
    suite: Annotated[
        str,
        typer.Argument(
            metavar="SUITE",
            help="lane-keeping, following, left-turn, merge, occluded-crossing, cut-in, signals, faults, "
            "a scenario file, a folder of them, or a Lanelet2 or CommonRoad map.",
        ),
    ],
    episodes: Annotated[int, typer.Option(min=1, max=100_000, help="Their seeds count up from --seed.")] = 4,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first episode's.")] = 0,
    perception: Annotated[
        Perception, typer.Option(help="The planner gets the true scene, or the stack gets frames and odometry alone.")
    ] = Perception.TRUTH,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Record each episode, as a video and a bag, in DIR/seed-N.")
    ] = None,
    rig: Annotated[str, typer.Option(metavar="FILE", help="Rig file, if not the default of eight cameras.")] = "",
    vehicle: Annotated[str, typer.Option(metavar="FILE", help="Vehicle file: size, limits.")] = "",
    params: Annotated[
        str, typer.Option(metavar="FILE", help="ROS parameter file for bev_fusion, planner and follower.")
    ] = "",
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", min=2, max=100, help="Frames in a second.", show_default="the scenario's"),
    ] = None,
    scale: Annotated[
        float | None,
        typer.Option(min=0.1, max=1, help="Rays for each pixel, along either side.", show_default="the scenario's"),
    ] = None,
    distance: Annotated[
        float | None, typer.Option(metavar="M", min=10, max=1e6, help="To the goal.", show_default="the scenario's")
    ] = None,
    all_cameras: Annotated[bool, typer.Option("--all-cameras", help="Put every camera's frames in the bag.")] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Episodes at once.", show_default="the cores, up to 8")
    ] = None,
    model: ModelOption = "",
    bev_model: Annotated[
        str,
        typer.Option(
            metavar="FILE",
            help="A BEV model for all cameras, starter, or none.",
            show_default="starter, if the scenario has traffic and no faults",
        ),
    ] = "",
    device: Annotated[Device, typer.Option(help="Where frames are drawn and lanes are found.")] = Device.AUTO,
    overwrite: OverwriteOption = False,
    json: JsonOption = False,
) -> None:
    """Let the stack drive a simulated car, and report how it went."""
    from drive_sim.loop.episode import EpisodeSettings
    from drive_sim.loop.graph import SimGraph
    from lanestack_cli.job import Job
    from lanestack_cli.sim.params import load_params
    from lanestack_cli.sim.suite_run import run_suite
    from lanestack_core.graph import FUSION, LANES

    stages = load_params(params)
    stages[LANES] = {"model": model, "device": device.value}
    if bev_model not in ("", "none") and perception is Perception.TRUTH:
        raise InputError("--bev-model", "reads frames, so it needs --perception cameras")

    for flag, value in (("--rate", rate), ("--scale", scale), ("--distance", distance)):
        if value is not None and math.isnan(value):
            raise InputError(flag, "is not a number")
    shared = EpisodeSettings(
        suite=suite,
        rig=rig,
        vehicle=vehicle,
        device=device.value,
        rate_hz=rate or 0,
        scale=scale or 0,
        distance_m=distance or 0,
    )

    def job(seed: int) -> Job:
        episode, fusion = shared.model_copy(update={"seed": seed}), stages.get(FUSION, {})
        chosen = bev_model or ("starter" if perception is Perception.CAMERAS and episode.needs_bev() else "none")
        if chosen != "none":  # simulated cameras are what it has learned from
            fusion = {"bev_model": chosen, "bev_device": device.value, "bev_trusted": True} | fusion
        episode = episode.model_copy(update={"all_cameras": all_cameras or bool(fusion.get("bev_model"))})
        graph = SimGraph.of(episode, perception.value, stages | {FUSION: fusion})
        folder = Path(out or "", f"seed-{seed}")
        return Job(graph, f"{suite}, seed {seed}", folder, overwrite, True, overlay=bool(out), record=bool(out))

    raise typer.Exit(run_suite([job(seed + index) for index in range(episodes)], jobs, json))
