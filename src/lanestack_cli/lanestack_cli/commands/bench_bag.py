"""`lanestack bench bag`."""

from enum import Enum
from typing import Annotated

import typer

from lanestack_cli.commands.options import JsonOption
from lanestack_cli.console import print_result


class Storage(str, Enum):
    MCAP = "mcap"
    SQLITE3 = "sqlite3"


def bag(
    frames: Annotated[int, typer.Option(min=2, help="Frames in the shorter bag.")] = 2000,
    storage: Storage = Storage.MCAP,
    whole: Annotated[bool, typer.Option("--whole", help="Run the stack and write its outputs, not only read.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Time and memory for a bag, and for one ten times as long."""
    from lanestack_cli.bag_bench import measure_bags

    print_result(measure_bags(frames, storage.value, whole), as_json)
