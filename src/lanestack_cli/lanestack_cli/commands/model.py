"""`lanestack model`: model files."""

from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lanestack_cli.commands.options import JsonOption, OverwriteOption
from lanestack_cli.console import print_result, say
from lanestack_core.atomic_file import write_atomically
from lanestack_core.engines.errors import EngineRefusedError
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output_file

if TYPE_CHECKING:
    from lanestack_core.arrays import Array
    from lanestack_core.engines.store import Recipe, Store

app = typer.Typer(help="Import, export and describe models.", no_args_is_help=True)


class Dataset(str, Enum):
    CULANE = "culane"
    TUSIMPLE = "tusimple"
    LLAMAS = "llamas"


class Precision(str, Enum):
    FLOAT32 = "float32"
    FLOAT16 = "float16"
    INT8 = "int8"


@app.command("import")
def import_(
    checkpoint: Annotated[Path, typer.Argument(metavar="FILE.pth")],
    out: Annotated[Path, typer.Option(metavar="MODEL", help="The model file to write.")],
    dataset: Annotated[
        Dataset, typer.Option(help="What it was trained on: sets the crop and thresholds.")
    ] = Dataset.CULANE,
    overwrite: OverwriteOption = False,
) -> None:
    """Turn one of the CLRNet authors' checkpoints into a model for --model. Pickled code is never run."""
    from lane_perception.model_file import save_model
    from lane_perception.published import import_checkpoint

    check_output_file(out, overwrite, [checkpoint])
    network, card = import_checkpoint(checkpoint, dataset.value)
    save_model(out, network, card)
    say(f"Wrote {out}: CLRNet on {card.backbone}, with the settings for {dataset.value}")


@app.command()
def export(
    name: Annotated[
        str, typer.Argument(metavar="[MODEL]", help="The starter lane model by default; `starter` is the BEV one.")
    ] = "",
    out: Annotated[Path | None, typer.Option(metavar="FILE.onnx", help="For the graph, instead of the cache.")] = None,
    cameras: Annotated[int, typer.Option(min=1, max=64, help="How many the rig has: they run as one batch.")] = 1,
    precision: Annotated[Precision, typer.Option(help="Geometry is always float32.")] = Precision.FLOAT16,
    calibration: Annotated[str, typer.Option(metavar="SOURCE", help="For int8: a video, image folder or bag.")] = "",
    rig: Annotated[str, typer.Option(metavar="FILE", help="The rig that recorded --calibration.")] = "",
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a model as ONNX. With a GPU and TensorRT, also build and check the engines that it then runs on."""
    from bev_fusion.learned.model_card import is_bev_model, model_path
    from lane_perception.model_card import STARTER_MODEL, read_card

    model = model_path(name) if name else STARTER_MODEL
    if is_bev_model(model):
        if precision is Precision.INT8 or calibration or rig:
            raise InputError(model, "a BEV model is exported as float16 or float32, without --calibration or --rig")
        if out:
            check_output_file(out, overwrite, [model])
        _export_bev(model, out, cameras, precision, as_json)
        return
    read_card(model)
    if precision is Precision.INT8 and not calibration:
        raise InputError("--precision int8", "needs --calibration, with frames like those that the model will see")
    if precision is not Precision.INT8 and (calibration or rig):
        raise InputError("--calibration" if calibration else "--rig", "is for --precision int8 only")
    if out:
        check_output_file(out, overwrite, [model, *(Path(each) for each in (calibration, rig) if each)])
    images = _calibration_images(model, calibration, rig) if calibration else []

    from lane_perception.runtime.cache import model_folder
    from lane_perception.runtime.engine_graph import calibrate, with_precision
    from lane_perception.runtime.engine_store import Recipe
    from lane_perception.runtime.onnx_export import export_onnx

    graph = export_onnx(model)
    recipe = Recipe(precision=precision.value, ranges=calibrate(graph, images) if images else {})
    out = out or model_folder(model) / f"{precision.value}.onnx"
    write_atomically(out, with_precision(graph, recipe.precision, recipe.ranges))
    say(f"Wrote {out}")
    engines = _build_engines(model, recipe, cameras)
    print_result({"onnx": str(out), "precision": recipe.precision, "engines": list(map(str, engines))}, as_json)


def _export_bev(model: Path, out: Path | None, cameras: int, precision: Precision, as_json: bool) -> None:
    from bev_fusion.learned.views import MAX_CAMERAS

    if cameras > MAX_CAMERAS:
        raise InputError(model, f"serves 1 to {MAX_CAMERAS} cameras, not {cameras}")

    from bev_fusion.learned.engine_graph import with_precision
    from bev_fusion.learned.engines import export_onnx, model_folder
    from bev_fusion.learned.model_file import load_model
    from lanestack_core.engines.store import Recipe

    recipe = Recipe(precision=precision.value)
    out = out or model_folder(model) / f"{precision.value}-batch{cameras}.onnx"
    write_atomically(out, with_precision(export_onnx(load_model(model)[0], cameras), recipe.precision))
    say(f"Wrote {out}")
    engines = _build_bev_engine(model, recipe, cameras)
    print_result({"onnx": str(out), "precision": recipe.precision, "engines": list(map(str, engines))}, as_json)


def _calibration_images(model: Path, source: str, rig: str) -> list["Array"]:
    from camera_ingest.sources import open_source
    from lane_perception.runtime.calibration_images import calibration_images

    frames = ((capture.frame, capture.camera) for capture in open_source(source, rig).captures())
    images = list(calibration_images(model, frames))
    if not images:
        raise InputError(source, "holds no frames")
    say(f"Calibrating on {len(images)} frames of {source}")
    return images


def _build_engines(model: Path, recipe: "Recipe", cameras: int) -> list[Path]:
    from lane_perception.runtime.choice import uses_cuda
    from lane_perception.runtime.engine_store import EngineStore
    from lane_perception.runtime.tensorrt_network import open_builder

    try:
        uses_cuda("cuda")
        builder = open_builder()
    except (InputError, EngineRefusedError) as error:
        return _no_engines(error)

    from lane_perception.runtime.cuda_context import current, torch_context

    with current(torch_context()):
        return _fill(EngineStore(model, recipe, builder), {1, cameras}, model, builder.identity)


def _build_bev_engine(model: Path, recipe: "Recipe", cameras: int) -> list[Path]:
    from bev_fusion.learned.engine_store import EngineStore, open_builder
    from bev_fusion.learned.runtime import torch_device

    try:
        builder = open_builder(torch_device("cuda"))
    except (InputError, EngineRefusedError) as error:
        return _no_engines(error)
    return _fill(EngineStore(model, recipe, builder), {cameras}, model, builder.identity)


def _no_engines(error: InputError | EngineRefusedError) -> list[Path]:
    say(f"No engine was built: {error.cause if isinstance(error, InputError) else error}")
    return []


def _fill(store: "Store[Any]", batches: set[int], model: Path, identity: str) -> list[Path]:
    say(f"Building for {identity}, which takes minutes")
    try:
        return store.export(batches)
    except EngineRefusedError as error:
        raise InputError(model, str(error)) from None


@app.command("list")
def list_(
    models: Annotated[list[Path] | None, typer.Argument(metavar="[MODEL]...", show_default=False)] = None,
    as_json: JsonOption = False,
) -> None:
    """Describe these models, or else the ones that ship with lanestack."""
    from bev_fusion.learned import model_card as bev
    from lane_perception.model_card import STARTER_MODEL, read_card

    cards = {
        path: bev.read_card(path) if bev.is_bev_model(path) else read_card(path)
        for path in models or [STARTER_MODEL, bev.STARTER_MODEL]
    }
    for path, card in cards.items():
        print_result({"file": str(path)} | card.model_dump(), as_json)
