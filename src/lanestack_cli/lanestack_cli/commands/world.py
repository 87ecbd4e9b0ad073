"""`lanestack world`: the simulator's worlds."""

import math
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer
from pydantic import BaseModel, ValidationError

from lanestack_cli.commands.options import JsonOption, OverwriteOption
from lanestack_cli.console import print_result, say
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output, check_output_file

if TYPE_CHECKING:
    from drive_sim.world import World

app = typer.Typer(help="Build worlds for the simulator, and draw them.", no_args_is_help=True)

Model = TypeVar("Model", bound=BaseModel)
FolderArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The world's folder.")]

_PICTURE = "plan.png"
_PIXELS = 2000
_MARGIN_M = 25.0


@app.command()
def build(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The world's folder.")],
    source: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="A Lanelet2 or CommonRoad map, or a road's spec in YAML.", show_default=False
        ),
    ] = None,
    seed: Annotated[int, typer.Option(help="Chooses the road, and the look too unless --look is given.")] = 0,
    road: Annotated[str | None, typer.Option(metavar="highway|rural|urban", help="The kind of road: rural.")] = None,
    length_m: Annotated[float | None, typer.Option(help="The main road's length: 400.")] = None,
    features: Annotated[
        str | None, typer.Option(metavar="LIST", help="Of merge, fork, t_junction, crossroads, roundabout, crossing.")
    ] = None,
    look: Annotated[int | None, typer.Option(help="Chooses the materials, the paint and the roadside.")] = None,
    setting: Annotated[str | None, typer.Option(metavar="urban|rural", help="Urban if the map has kerbs.")] = None,
    obstacles_in_lanes_per_km: Annotated[float, typer.Option(help="Odd things, on each km of lane.")] = 0,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Build a world from a seed or a map file, with a picture of it from above."""
    from drive_sim.maps import MapSpec, generate, load
    from drive_sim.world import Look, build_world
    from drive_sim.world.manifest import CONTENTS
    from lanestack_core.yaml_file import load_yaml_model

    check_output(out, [*CONTENTS, _PICTURE], overwrite, [source] if source else [])
    names = None if features is None else features.replace(",", " ").split()
    flags = {"road": road, "length_m": length_m, "features": names}
    given = {name: value for name, value in flags.items() if value is not None}
    dressing = {"seed": seed if look is None else look, "setting": setting}
    chosen_look = _from_flags(Look, dressing | {"obstacles_in_lanes_per_km": obstacles_in_lanes_per_km})
    start_s = time.perf_counter()
    if source and source.suffix.lower() not in (".yaml", ".yml"):
        if given:
            raise InputError(_flag(next(iter(given))), f"is for generated roads, and {source} is a map")
        world = build_world(load(source), out, chosen_look, overwrite)
    else:
        in_file = load_yaml_model(source, MapSpec).model_dump() if source else {}
        world = build_world(generate(_from_flags(MapSpec, in_file | given), seed), out, chosen_look, overwrite)
    build_s = time.perf_counter() - start_s
    _save_picture(world, out / _PICTURE, None, _PIXELS)
    manifest = world.manifest
    summary = {"lanelets": manifest.lanelets, "lane_km": round(manifest.lane_km, 2), "tiles": manifest.tiles}
    summary |= {"build_s": round(build_s, 2)}
    bounds = [round(value) for value in manifest.bounds]
    print_result({"folder": str(out), "picture": str(out / _PICTURE), "bounds": bounds} | summary, as_json)


@app.command()
def draw(
    folder: FolderArgument,
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="The picture to write.")],
    around: Annotated[
        tuple[float, float, float] | None, typer.Option(metavar="X Y RADIUS", help="Only this part, in metres.")
    ] = None,
    pixels: Annotated[int, typer.Option(min=16, max=16000, help="Along the longer side.")] = _PIXELS,
    overwrite: OverwriteOption = False,
) -> None:
    """Draw a world from above, with +x to the right and +y up."""
    from drive_sim.world import World

    if out.suffix.lower() != ".png":
        raise InputError(out, "the picture is a PNG: end its name with .png")
    if around and not (all(map(math.isfinite, around)) and around[2] >= 1):
        raise InputError("--around", "takes a place and a radius of 1 m or more")
    check_output_file(out, overwrite)
    _save_picture(World(folder), out, around, pixels)
    say(f"Wrote {out}")


@app.command()
def bench(folder: FolderArgument, as_json: JsonOption = False) -> None:
    """Measure the memory and the time that a drive along a world's longest route takes."""
    from drive_sim.world.benchmark import follow_route

    print_result(follow_route(folder), as_json)


def _from_flags(model: type[Model], values: dict[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        if first["loc"]:
            raise InputError(_flag(str(first["loc"][0])), f"{first['msg']}, found {first['input']!r}") from error
        raise InputError("--features", first["msg"].removeprefix("Value error, features: ")) from error


def _flag(field: str) -> str:
    return "--" + field.replace("_", "-")


def _save_picture(world: "World", path: Path, around: tuple[float, float, float] | None, pixels: int) -> None:
    import cv2

    from drive_sim.world.plan_view import plan_view
    from lanestack_core.atomic_file import write_atomically

    west, south, east, north = world.manifest.bounds
    bounds = (west - _MARGIN_M, south - _MARGIN_M, east + _MARGIN_M, north + _MARGIN_M)
    if around:
        x, y, radius_m = around
        if not (bounds[0] - radius_m < x < bounds[2] + radius_m and bounds[1] - radius_m < y < bounds[3] + radius_m):
            raise InputError("--around", f"the lanes lie in x {west:.0f} to {east:.0f}, y {south:.0f} to {north:.0f}")
        bounds = (x - radius_m, y - radius_m, x + radius_m, y + radius_m)
    write_atomically(path, cv2.imencode(".png", plan_view(world, bounds, pixels))[1].tobytes())
