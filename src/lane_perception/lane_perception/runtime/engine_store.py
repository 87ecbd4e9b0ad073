"""The store of a lane model's engines."""

from functools import cached_property
from pathlib import Path
from typing import Protocol, TypeVar

from lane_perception.runtime.cache import model_folder, source_digest
from lane_perception.runtime.engine_check import check_engine
from lane_perception.runtime.engine_graph import with_precision
from lane_perception.runtime.onnx_export import export_onnx
from lanestack_core.arrays import Array
from lanestack_core.engines.store import Builder, Recipe, Store, read_recipe

__all__ = ["Builder", "EngineStore", "LoadedEngine", "Recipe", "exported_recipe"]


class LoadedEngine(Protocol):
    def infer(self, images: Array) -> Array: ...


_Engine = TypeVar("_Engine", bound=LoadedEngine)


def exported_recipe(model: Path) -> Recipe:
    return read_recipe(model_folder(model))


class EngineStore(Store[_Engine]):
    def __init__(self, model: Path, recipe: Recipe, builder: Builder[_Engine]) -> None:
        sources = source_digest("onnx_export.py", "engine_*.py", "tensorrt_engine.py")
        super().__init__(model_folder(model), sources, recipe, builder)
        self._model = model

    def graph(self, batch: int) -> bytes:
        return self._for_any_batch

    def check(self, engine: _Engine, batch: int) -> None:
        check_engine(engine.infer, self._model, batch, self._recipe.precision)

    @cached_property
    def _for_any_batch(self) -> bytes:
        return with_precision(export_onnx(self._model), self._recipe.precision, self._recipe.ranges)
