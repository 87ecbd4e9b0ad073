"""`lanestack bench label`."""

from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.label import MapOption
from lanestack_cli.commands.options import JsonOption
from lanestack_cli.console import print_result, results_alone


def label(
    drive: Annotated[Path, typer.Argument(exists=True, help="One that is on the map.")],
    map_path: MapOption,
    drives: Annotated[int, typer.Option(min=1, max=1000, help="Copies of it in the smaller job.")] = 4,
    workers: Annotated[int, typer.Option(min=1)] = 2,
    detector: Annotated[str, typer.Option(metavar="MODEL", help="As for `label`.")] = "none",
    as_json: JsonOption = False,
) -> None:
    """Time and memory for labelling some drives, and ten times as many."""
    from data_engine.labels import LabelSettings
    from lanestack_cli.label_bench import measure_labelling

    with results_alone():
        result = measure_labelling(drive, LabelSettings(map=map_path, detector=detector), drives, workers)
    print_result(result, as_json)
