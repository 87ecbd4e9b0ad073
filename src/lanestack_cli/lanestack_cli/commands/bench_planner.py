"""`lanestack bench planner`."""

from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, JsonOption
from lanestack_cli.console import print_result, progress_bar
from lanestack_core.errors import InputError


def planner(
    drives: Annotated[int, typer.Option(min=1, max=100, help="Six kinds take turns.")] = 6,
    frames: Annotated[int, typer.Option(min=8, max=300, help="Of each drive, ten in a second.")] = 80,
    seed: Annotated[int, typer.Option(min=0, max=2**62, help="The first drive's.")] = 0,
    device: Annotated[Device, typer.Option(help="The planner runs on the CPU alone.")] = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """From a scene with 30 road users to a 6 s plan, beside a plain sampling planner; and the growth up to 300."""
    from lanestack_cli.planner_bench.measure import benchmark, record_drives

    if device == Device.CUDA:
        raise InputError("--device", "the planner runs on the CPU alone")
    with progress_bar("Driving", drives) as advance:
        recorded = record_drives(drives, frames, seed, advance)
    result = benchmark(recorded)
    if not as_json:
        for row in result.pop("growth"):
            times = "p50 {p50_ms} ms, p99 {p99_ms} ms; baseline p50 {baseline_p50_ms} ms, p99 {baseline_p99_ms} ms"
            result[f"growth, {row['road_users']} road users"] = times.format_map(row)
    print_result(result, as_json)
