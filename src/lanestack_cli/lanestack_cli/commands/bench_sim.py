"""`lanestack bench sim`."""

from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, JsonOption
from lanestack_cli.console import print_result, say


def sim(
    device: Annotated[Device, typer.Option(help="Where to draw. auto takes the GPU if there is one.")] = Device.AUTO,
    as_json: JsonOption = False,
) -> None:
    """Eight raw cameras in a busy town, beside the CPU; and training samples, beside a plain training step."""
    from drive_sim.benchmark import benchmark

    print_result(benchmark(device.value, say), as_json)
