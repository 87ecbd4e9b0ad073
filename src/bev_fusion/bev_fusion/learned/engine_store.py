"""The store of a BEV model's TensorRT engines. This imports without TensorRT."""

from pathlib import Path
from typing import TYPE_CHECKING

import torch

from bev_fusion.learned.engine_check import check_engine
from bev_fusion.learned.engine_graph import with_precision
from bev_fusion.learned.engines import Engine, export_onnx, model_folder, source_digest
from bev_fusion.learned.model_file import load_model
from lanestack_core.engines.errors import importing_tensorrt
from lanestack_core.engines.store import Recipe, Store, read_recipe

if TYPE_CHECKING:
    from bev_fusion.learned.engine_tensorrt import TensorRtBuilder


class EngineStore(Store[Engine]):
    def __init__(self, model: Path, recipe: Recipe, builder: "TensorRtBuilder") -> None:
        super().__init__(model_folder(model), source_digest(), recipe, builder)
        self._model, self._device = model, builder.device

    def graph(self, batch: int) -> bytes:
        return with_precision(export_onnx(load_model(self._model)[0], batch), self._recipe.precision)

    def check(self, engine: Engine, batch: int) -> None:
        check_engine(engine, load_model(self._model)[0], batch, self._device)


def open_builder(device: torch.device) -> "TensorRtBuilder":
    with importing_tensorrt():
        from bev_fusion.learned.engine_tensorrt import TensorRtBuilder
    return TensorRtBuilder(device)


def exported_engine(model: Path, cameras: int, device: torch.device) -> tuple[Engine, str]:
    """With its name. Raises NoEngineError if the model was never exported, or else EngineRefusedError."""
    recipe, builder = read_recipe(model_folder(model)), open_builder(device)
    engine = EngineStore(model, recipe, builder).open(cameras)
    return engine, f"TensorRT {builder.version} in one CUDA graph, {recipe.precision}"
