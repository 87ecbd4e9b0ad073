"""`lanestack label-objects`."""

from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands.options import Device, DeviceOption, JsonOption
from lanestack_cli.console import print_result, progress_bar, quiet_decoders, say


def label_objects(
    pictures: Annotated[list[Path], typer.Argument(help="Pictures, or folders with pictures at any depth.")],
    out: Annotated[Path, typer.Option(metavar="FILE.json", help="The labels, in COCO's format.")],
    detector: Annotated[str, typer.Option(metavar="MODEL", help="A folder, or a name on the model hub.")] = "auto",
    min_score: Annotated[float, typer.Option(min=0, max=1, help="Boxes that score less are left out.")] = 0.8,
    device: DeviceOption = Device.AUTO,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Let the detector label the vehicles and people in training pictures."""
    from lane_perception.detector.model_folder import find_model
    from lane_perception.detector.stage import DetectorSettings, DetectorStage
    from lanestack_cli.object_labels import ObjectLabels, find_pictures
    from lanestack_core.errors import InputError
    from lanestack_core.output_folder import check_output_file
    from lanestack_core.picture_file import read_picture

    if not 0 <= min_score <= 1:
        raise InputError("--min-score", "is not a number")
    files = find_pictures(pictures)
    check_output_file(out, overwrite, files)
    with quiet_decoders():
        for file in files:  # so that a bad one is refused before the slow part
            read_picture(file)
    settings = DetectorSettings(model=detector, device=device.value, min_score=min_score)
    labels = ObjectLabels(out, settings, find_model(settings.model_name, say))
    stage = DetectorStage(settings)
    with progress_bar("Labelling", len(files)) as advance:
        for file in files:
            picture = read_picture(file)
            labels.add(file, picture.shape[1], picture.shape[0], stage.detect_still(picture))
            advance()
    labels.write()
    print_result(labels.counts() | {"detector": stage.name}, as_json)
