"""`lanestack plan`."""

from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import JsonOption


def plan(
    scenarios: Annotated[
        list[Path],
        typer.Argument(metavar="SCENARIO.xml...", help="In CommonRoad's format 2018b or 2020a.", readable=False),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="Each solution gets its scenario's file name here.")],
    params: Annotated[str, typer.Option(metavar="FILE", help="ROS parameter file for the planner.")] = "",
    pictures: Annotated[bool, typer.Option("--pictures", help="Also draw each drive, as a PNG.")] = False,
    jobs: Annotated[int | None, typer.Option(min=1, help="Files at once.", show_default="the cores, up to 8")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Also replace files that this command did not write. Never an input.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Drive CommonRoad scenarios with the planner, and write their solutions."""
    from lanestack_cli.commonroad.batch import run_batch
    from lanestack_cli.commonroad.task import make_tasks
    from lanestack_cli.sim.params import load_params
    from lanestack_core.output_folder import check_output

    settings = load_params(params).get("planner", {})
    check_output(out, (), overwrite)
    raise typer.Exit(run_batch(list(make_tasks(scenarios, out, settings, pictures, overwrite)), jobs, json))
