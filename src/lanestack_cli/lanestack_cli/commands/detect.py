"""`lanestack detect`: the lanes of single pictures."""

import json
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
from lanestack_cli.console import progress_bar, quiet_decoders, say


def detect(
    images: Annotated[list[str], typer.Argument(metavar="IMAGE...")],
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    as_json: JsonOption = False,
    engine: EngineOption = Engine.AUTO,
    rig: Annotated[
        str, typer.Option(metavar="FILE", help="Rig file with the format of raw frames.", show_default=False)
    ] = "",
) -> None:
    """Find the lanes in pictures, left to right, in each picture's own pixels."""
    from lane_perception.stage import LaneSettings, LaneStage
    from lanestack_core.picture_file import read_picture
    from lanestack_core.rig import load_rig

    raw = load_rig(rig).front.raw
    with quiet_decoders():
        for image in images:  # a bad one is refused before anything is printed
            read_picture(Path(image), raw)
    settings = LaneSettings(model=model, device=device.value, engine=engine.value)
    with closing(LaneStage(settings)) as stage:
        say("\n".join([f"Lanes on {stage.backend}", *stage.warnings]))
        found = []
        with progress_bar("Detecting", len(images)) as advance:
            for image in images:
                found.append(stage.detect_still(read_picture(Path(image), raw)))
                advance()
    for image, lanes in zip(images, found, strict=True):
        if as_json:
            listed = [{"score": round(lane.score, 4), "points": lane.points.round(2).tolist()} for lane in lanes]
            print(json.dumps({"file": image, "lanes": listed}))
        else:
            print(f"{image}: {len(lanes)} lanes")
            for lane in lanes:
                (near_x, near_y), (far_x, far_y) = lane.points[[0, -1]]
                print(f"  score {lane.score:.2f}, from ({near_x:.0f}, {near_y:.0f}) to ({far_x:.0f}, {far_y:.0f})")
