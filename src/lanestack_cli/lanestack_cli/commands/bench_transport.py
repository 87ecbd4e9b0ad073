"""`lanestack bench transport`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, JsonOption
from lanestack_cli.console import print_result, progress_bar
from lanestack_core.errors import InputError


def transport(
    seconds: Annotated[float, typer.Option(min=0.1, max=3600, help="How long each transport is timed.")] = 30,
    cameras: Annotated[int, typer.Option(min=1, max=8, help="How many cameras expose together.")] = 8,
    device: Annotated[Device, typer.Option(hidden=True)] = Device.AUTO,  # every benchmark takes it; no GPU is used
    as_json: JsonOption = False,
) -> None:
    """Raw 1280×960 cameras at 36 Hz to another process through the frame ring, beside images through DDS."""
    if not all(map(find_spec, ("rclpy", "lanestack_msgs"))):
        raise InputError("transport", "the benchmark needs rclpy and lanestack_msgs: source ROS 2")

    from lanestack_cli.transport_bench.measure import benchmark

    with progress_bar("Timing", None) as advance:
        result = benchmark(cameras, seconds, advance)
    print_result(result, as_json)
