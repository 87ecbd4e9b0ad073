"""`lanestack view`."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from lanestack_cli.console import progress_bar, say


def view(
    recording: Annotated[Path, typer.Argument(help="The output folder of a run, or its bag.")],
    out: Annotated[
        Path | None, typer.Option("--out", "--save", metavar="FILE.rrd", help="Write a file, and open no window.")
    ] = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Stop after this many frames.")] = None,
    rig: Annotated[str, typer.Option(metavar="FILE", help="The run's rig, if it set a raw format.")] = "",
    vehicle: Annotated[str, typer.Option(metavar="FILE", help="Vehicle file, for the car's size.")] = "",
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace the file.")] = False,
) -> None:
    """Show a recording in 3D with Rerun: cameras, lanes, occupancy, road users and the plan."""
    from lanestack_cli.viewer.playback import Playback
    from lanestack_cli.viewer.program import check_rerun, show, silence_rerun
    from lanestack_core.output_folder import check_output_file, staged_output
    from lanestack_core.vehicle import Vehicle, load_vehicle

    car = load_vehicle(vehicle) if vehicle else Vehicle()
    with ExitStack() as files:
        playback = Playback(recording, rig, files)
        check_rerun(needs_screen=out is None)
        scratch = Path(files.enter_context(TemporaryDirectory(prefix="lanestack-")))
        file = out or scratch / "recording.rrd"
        check_output_file(file, overwrite, [recording])
        silence_rerun(scratch)
        from lanestack_cli.viewer.export import export

        with (
            staged_output(file.parent, [file.name], overwrite) as staging,
            progress_bar("Converting", min(playback.frames, frames or playback.frames)) as advance,
        ):
            export(playback, staging / file.name, car, frames, advance)
        for warning in playback.warnings:
            say(warning)
        if out is None:
            raise typer.Exit(show(file))
        print(f"Wrote {out}")
