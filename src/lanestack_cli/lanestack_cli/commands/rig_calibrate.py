"""`lanestack rig calibrate`: a lens from chessboard pictures, and a mount from a drive."""

import json
from collections.abc import Iterator
from contextlib import closing
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lanestack_cli.commands.options import Device, DeviceOption, JsonOption, ModelOption
from lanestack_cli.console import progress_bar, say
from lanestack_core.errors import InputError

if TYPE_CHECKING:
    from lanestack_core.rig import Rig, RigCamera

app = typer.Typer(help="Calibrate a lens or a mount, and write a rig file.", no_args_is_help=True)

OutOption = Annotated[Path, typer.Option(metavar="FILE", help="The rig file to write.")]
RigOption = Annotated[str, typer.Option(metavar="FILE", help="A calibration to build on.", show_default=False)]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace the file if it exists.")]

_GOOD_ERROR_PX, _GOOD_COVERAGE = 1.5, 0.6


class Distortion(str, Enum):
    PLUMB_BOB = "plumb_bob"
    RATIONAL = "rational_polynomial"
    EQUIDISTANT = "equidistant"


@app.command()
def lens(
    pictures: Annotated[list[Path], typer.Argument(metavar="PICTURE...", help="Pictures, or a folder of them.")],
    board: Annotated[str, typer.Option(metavar="9x6", help="The chessboard's inner corners, each way.")] = "9x6",
    out: OutOption = Path("rig.yaml"),
    model: Annotated[Distortion, typer.Option(help="equidistant is for a fisheye.")] = Distortion.PLUMB_BOB,
    rig: RigOption = "",
    camera: Annotated[str, typer.Option(metavar="NAME", help="Which camera.", show_default="the front one")] = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Intrinsics from pictures of a chessboard, with a picture of the coverage and the error beside the rig file."""
    import cv2

    from lanestack_cli.rigs.chessboard import board_points, find_views, list_pictures, parse_board
    from lanestack_cli.rigs.coverage import covered_cells, draw_coverage
    from lanestack_cli.rigs.lens_fit import MIN_VIEWS, fit_lens
    from lanestack_cli.rigs.rig_file import check_writable
    from lanestack_core.atomic_file import write_atomically
    from lanestack_core.calibration_files.values import under
    from lanestack_core.rig import RigCamera, RigLens, load_rig
    from lanestack_core.yaml_file import validated

    whole, corners = load_rig(rig), parse_board(board)
    named = [each for each in whole.cameras if each.name == (camera or whole.front.name)]
    own = named[0] if named else validated("--camera", {"name": camera}, RigCamera)
    drawing = out.parent / f"{out.stem}-{own.name}-coverage.png"
    check_writable(out, overwrite)
    check_writable(drawing, overwrite)
    paths = [path for path in list_pictures(pictures) if path.resolve() != drawing.resolve()]
    with progress_bar("Finding corners", len(paths)) as advance:
        views, size, left_out = find_views(paths, corners, own.raw, advance)
    if len(views) < MIN_VIEWS:
        cause = f"{len(views)} of {len(paths)} pictures show a whole {board} board, and {MIN_VIEWS} are needed"
        raise InputError(pictures[0], f"{cause}: --board counts inner corners, one fewer each way than squares")
    try:
        fit = fit_lens(views, board_points(corners), size, model.value)
        with under("the lens that fits best is not plausible"):
            found = RigLens(**vars(fit.lens))
    except ValueError as error:
        raise InputError(pictures[0], str(error)) from error

    left_out |= {view.path: "it fits far worse than the others" for view in views if view not in fit.views}
    errors = {
        str(view.path): round(error, 3) for view, error in zip(fit.views, fit.view_errors_px.tolist(), strict=True)
    }
    coverage = float(covered_cells(fit).mean())
    own = validated(rig, dict(own) | {"lens": found, "rectified": None}, RigCamera)
    write_atomically(drawing, cv2.imencode(".png", draw_coverage(fit))[1].tobytes())
    say("\n".join(f"{name}: {error:.2f} px" for name, error in errors.items()))
    for path, cause in left_out.items():
        say(f"{path}: left out, as {cause}")
    if fit.error_px > _GOOD_ERROR_PX:
        say("the error is high: use a flat board and sharp pictures, or for a wide lens another --model")
    if coverage < _GOOD_COVERAGE:
        say("the lens is only guessed where no board lay: add pictures with the board near the edges and corners")
    figures = {"error_px": round(fit.error_px, 3), "coverage": round(coverage, 2), "picture": str(drawing)}
    details = {"errors_px": errors, "left_out": {str(path): cause for path, cause in left_out.items()}}
    _finish(whole if rig else None, own, out, figures | (details if as_json else {}), as_json)


@app.command()
def mount(
    source: Annotated[str, typer.Argument(metavar="SOURCE", help="A video, an image folder or a bag of a drive.")],
    out: OutOption = Path("rig.yaml"),
    rig: RigOption = "",
    topic: Annotated[str, typer.Option(help="The image topic, in a bag with several.", show_default=False)] = "",
    seconds: Annotated[float, typer.Option(min=1, max=600, help="How much driving to use.")] = 60,
    lane_width: Annotated[
        float | None,
        typer.Option(min=1, max=6, metavar="M", help="Gives the height without odometry.", show_default="3.6"),
    ] = None,
    model: ModelOption = "",
    device: DeviceOption = Device.AUTO,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Pitch, yaw and height from an ordinary drive. The camera's place along and across the car is kept."""
    from camera_ingest.sources import Capture, open_source
    from lane_perception.stage import LaneSettings, LaneStage
    from lanestack_cli.rigs.mount_fit import fit_mount
    from lanestack_cli.rigs.rig_file import check_writable
    from lanestack_core.calibration import camera_assumptions
    from lanestack_core.graph import is_live
    from lanestack_core.rig import RigLens, RigMount, load_rig

    whole = load_rig(rig)
    check_writable(out, overwrite)
    if is_live(source):
        raise InputError(source or "SOURCE", "is no recording: make one with `lanestack run --record`")
    drive = open_source(source, rig, topic)

    def captures() -> Iterator[Capture]:
        with progress_bar("Driving", drive.count) as advance, closing(drive.captures()) as each:
            for capture in each:
                yield capture
                advance()

    with closing(LaneStage(LaneSettings(model=model, device=device.value))) as stage:
        try:
            fit = fit_mount(captures(), stage, seconds, lane_width or 0)
            found = RigMount.of(fit.base_from_camera)
        except ValueError as error:
            raise InputError(source, str(error)) from error

    own = next((each for each in whole.cameras if topic and each.source.strip("/") == topic.strip("/")), whole.front)
    published = None if fit.given.lens_assumed or own.lens else RigLens(**vars(fit.given.lens))
    for warning in [*drive.warnings, *filter(None, [camera_assumptions(fit.given).get("lens")])]:
        say(warning)
    if fit.given.mount_assumed:
        say(f"x_m and y_m are a dashcam's: measure them from the middle of the rear axle, and edit {out}")
    if fit.knocked:
        say("the camera turned during the drive, so the mount is that of its end")
    figures = {key: round(getattr(fit, key), 2) for key in ("pitch_sigma_deg", "yaw_sigma_deg", "driven_s")}
    own = own.model_copy(update={"mount": found, "lens": own.lens or published})
    _finish(whole, own, out, figures | {"height_from": fit.height_from}, as_json)


def _finish(rig: "Rig | None", camera: "RigCamera", out: Path, figures: dict[str, Any], as_json: bool) -> None:
    from lanestack_cli.rigs.rig_file import camera_in_words, camera_json, with_camera, write_rig
    from lanestack_core.rig import Rig

    write_rig(out, with_camera(rig, camera) if rig else Rig(cameras=(camera,)))
    figures |= {"rig": str(out)}
    if as_json:
        print(json.dumps({"camera": camera_json(camera)} | figures))
    else:
        print("\n".join([camera_in_words(camera), *(f"{key}: {value}" for key, value in figures.items())]))
