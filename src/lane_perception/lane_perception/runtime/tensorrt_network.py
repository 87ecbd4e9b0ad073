"""The network as TensorRT engines, between our two kernels. This imports without TensorRT."""

from pathlib import Path
from typing import TYPE_CHECKING

from torch import Tensor

from lane_perception.runtime.engine_store import EngineStore, Recipe, exported_recipe
from lanestack_core.engines.errors import NoEngineError, importing_tensorrt

if TYPE_CHECKING:
    from pycuda.driver import Stream

    from lane_perception.runtime.tensorrt_engine import TensorRtBuilder


class TensorRtNetwork:
    """For batches of 1 and of `cameras`. A model that was never exported raises NoEngineError, unless `build`."""

    planar = True

    def __init__(self, model: Path, cameras: int, build: bool) -> None:
        try:
            recipe = exported_recipe(model)
        except NoEngineError:
            if not build:
                raise
            recipe = Recipe()
        builder = open_builder()
        store = EngineStore(model, recipe, builder)
        self._engines = {batch: store.open(batch) for batch in sorted({1, cameras})}
        self.name = f"TensorRT {builder.version}, {recipe.precision}"

    def enqueue(self, images: Tensor, predictions: Tensor, stream: "Stream") -> None:
        """Call it once before capturing it: TensorRT finishes its set-up in the first run."""
        self._engines[len(images)].enqueue(images, predictions, stream.handle)


def open_builder() -> "TensorRtBuilder":
    with importing_tensorrt():
        from lane_perception.runtime.tensorrt_engine import TensorRtBuilder
    return TensorRtBuilder()
