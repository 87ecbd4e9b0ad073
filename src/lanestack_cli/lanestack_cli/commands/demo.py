"""`lanestack demo`."""

from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import (
    Device,
    DeviceOption,
    InProcessOption,
    JsonOption,
    ModelOption,
    OverwriteOption,
)

_FARTHEST_M_A_FRAME = 2.0


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Output folder.")] = Path("out/demo"),
    frames: Annotated[
        int | None,
        typer.Option(
            min=1, max=100_000, help="Length of the drive, at 10 frames a second.", show_default="to the goal"
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="Picks the road and its look.")] = 4,
    in_process: InProcessOption = False,
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    overwrite: OverwriteOption = False,
    json: JsonOption = False,
) -> None:
    """Let the nodes drive a simulated car, by its raw 12-bit camera and its odometry."""
    from drive_sim.loop.episode import EpisodeSettings
    from drive_sim.loop.graph import SimGraph
    from lanestack_cli.job import Job
    from lanestack_cli.runner import run_job
    from lanestack_cli.sim.garage import run_episode
    from lanestack_core.graph import LANES

    episode = EpisodeSettings(suite="demo", seed=seed, device=device.value)
    if frames and frames * _FARTHEST_M_A_FRAME > episode.scenario()[1].goal.distance_m:
        episode = episode.model_copy(update={"distance_m": frames * _FARTHEST_M_A_FRAME})
    graph = SimGraph.of(episode, "cameras", {LANES: {"model": model, "device": device.value}}, frames or 0)
    raise typer.Exit(run_job(Job(graph, f"simulated drive {seed}", out, overwrite, in_process), json, run_episode))
