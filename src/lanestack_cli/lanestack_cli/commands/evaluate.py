"""`lanestack eval`: how right a stage is."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import (
    Device,
    DeviceOption,
    Engine,
    EngineOption,
    JsonOption,
    ModelOption,
)
from lanestack_cli.console import print_result, progress_bar, say

app = typer.Typer(help="Score a stage against labels.", no_args_is_help=True)


@app.command()
def lanes(
    dataset: Annotated[Path, typer.Argument(help="A CULane or TuSimple folder, or one of their list or label files.")],
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    engine: EngineOption = Engine.AUTO,
) -> None:
    """TuSimple's accuracy, FP and FN, or CULane's F1, by the kind of labels."""
    from lane_perception.datasets import read_dataset
    from lane_perception.evaluation import culane, tusimple
    from lane_perception.stage import LaneSettings, LaneStage
    from lanestack_core.picture_file import read_picture

    examples = read_dataset(dataset, "test")
    metric = culane.CuLaneMetric() if examples[0].rows is None else tusimple.TuSimpleMetric()
    stage = LaneStage(LaneSettings(model=model, device=device.value, engine=engine.value))
    for warning in stage.warnings:
        say(warning)
    with closing(stage), progress_bar("Scoring", len(examples)) as advance:
        for example in examples:
            picture = read_picture(example.image)
            metric.add([lane.points for lane in stage.detect_still(picture)], example, picture.shape[:2])
            advance()
    print_result(metric.result() | {"images": len(examples), "backend": stage.backend}, as_json)
