"""`lanestack bench memory` and `lanestack bench stop`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from lanestack_cli.commands.options import JsonOption
from lanestack_cli.console import print_result
from lanestack_cli.interruption import interruption
from lanestack_core.errors import InputError


def memory(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A video, an image folder or a bag.")],
    minutes: Annotated[float, typer.Option(min=0.1, max=10_000, help="The first sixth is the warm-up.")] = 30,
    rate: Annotated[float, typer.Option(metavar="HZ", min=0.1, help="The most frames in a second.")] = 36,
    rig: Annotated[str, typer.Option(metavar="FILE", help="Rig file.", show_default=False)] = "",
    as_json: JsonOption = False,
) -> None:
    """How much each node's memory grows, while a drive is played in a loop and recorded."""
    _require_ros("memory")
    from lanestack_cli.nodes.memory_bench import benchmark

    with interruption() as interrupted:
        result = benchmark(source, rig, minutes, rate, interrupted)
    print_result(result, as_json)
    raise typer.Exit(int("failure" in result))


def stop(
    trials: Annotated[int, typer.Option(min=1, max=1000, help="Of each fault.")] = 5,
    rate: Annotated[float, typer.Option(metavar="HZ", min=3, max=100, help="Frames in a second.")] = 36,
    as_json: JsonOption = False,
) -> None:
    """From an input's last good message to a braking command, through the fusion, planner and follower nodes."""
    _require_ros("stop")
    from lanestack_cli.nodes.stop_bench import benchmark

    print_result(benchmark(trials, rate), as_json)


def _require_ros(name: str) -> None:
    if not all(map(find_spec, ("rclpy", "lanestack_msgs"))):
        raise InputError(name, "the benchmark needs rclpy and lanestack_msgs: source ROS 2")
