"""`lanestack rig`: any calibration file, shown or made into a rig file."""

import json
from pathlib import Path
from typing import Annotated

import typer

from lanestack_cli.commands import rig_calibrate
from lanestack_cli.commands.options import JsonOption
from lanestack_cli.console import say

app = typer.Typer(help="Show, convert and make calibrations.", no_args_is_help=True)
app.add_typer(rig_calibrate.app, name="calibrate")


@app.command()
def show(
    file: Annotated[str, typer.Argument(help="A rig file, a ROS, Kalibr, OpenCV or KITTI calibration, or a bag.")],
    camera: Annotated[str, typer.Option(metavar="NAME", help="Only this camera.", show_default=False)] = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write it as a rig file.")] = None,
    overwrite: rig_calibrate.OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """A calibration's cameras, as `--rig` reads them."""
    from lanestack_cli.rigs.rig_file import camera_in_words, camera_json, check_writable, pick, write_rig
    from lanestack_core.calibration_files import read_rig
    from lanestack_core.errors import InputError
    from lanestack_core.rig import Rig

    if not file:
        raise InputError("FILE", "is empty: name a calibration file")
    rig, notes = read_rig(file)
    if camera:
        rig = Rig(cameras=(pick(rig, camera, file),))
    if out:
        check_writable(out, overwrite)
        write_rig(out, rig)
    for note in notes:
        say(note)
    if as_json:
        print(json.dumps({"cameras": list(map(camera_json, rig.cameras)), "front": rig.front.name}))
    else:
        print("\n".join(map(camera_in_words, rig.cameras)))
