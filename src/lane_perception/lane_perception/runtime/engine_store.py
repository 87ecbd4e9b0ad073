"""A model's engines on disk: built when absent, stale or damaged, and kept only if they agree with PyTorch."""

import hashlib
import logging
from functools import cached_property
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from lane_perception.runtime.cache import digest, model_folder, source_digest
from lane_perception.runtime.engine_check import check_engine
from lane_perception.runtime.engine_errors import EngineRefusedError, NoEngineError
from lane_perception.runtime.engine_graph import Precision, with_precision
from lane_perception.runtime.onnx_export import export_onnx
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically

_CHECKSUM_BYTES = 32
_log = logging.getLogger(__name__)


class Recipe(BaseModel):
    """What the user exported, which is all that it takes to build the engines again."""

    format_version: Literal[1] = 1
    precision: Precision = "float16"
    ranges: dict[str, float] = {}


class LoadedEngine(Protocol):
    def infer(self, images: Array) -> Array: ...


_Engine = TypeVar("_Engine", bound=LoadedEngine, covariant=True)


class Builder(Protocol[_Engine]):
    """`identity` names the device and the runtime's version. Both methods raise EngineRefusedError if they fail."""

    identity: str

    def build(self, graph: bytes, batch: int) -> bytes: ...

    def load(self, plan: bytes, batch: int) -> _Engine: ...


def exported_recipe(model: Path) -> Recipe:
    path = _recipe_path(model)
    try:
        return Recipe.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise NoEngineError(model) from None
    except (OSError, ValidationError) as error:
        raise EngineRefusedError(f"{path} cannot be read: run `lanestack model export` again") from error


class EngineStore(Generic[_Engine]):
    """An engine is for one batch size. Its file begins with the SHA-256 of the rest."""

    def __init__(self, model: Path, recipe: Recipe, builder: Builder[_Engine]) -> None:
        self._model, self._recipe, self._builder = model, recipe, builder
        sources = source_digest("onnx_export.py", "engine_*.py", "tensorrt_engine.py")
        key = digest(f"{sources} {builder.identity} {recipe.model_dump_json()}".encode())
        self._stem = model_folder(model) / f"{recipe.precision}-{key}"

    def open(self, batch: int) -> _Engine:
        """A refusal is remembered, so that each start does not spend minutes on it."""
        if (engine := self._load(batch)) is not None:
            return engine
        if (refusal := self._path(batch, "refused")).exists():
            raise EngineRefusedError(f"{refusal.read_text(errors='replace')} (`lanestack model export` tries again)")
        _log.warning("Building an engine for batches of %d on %s, which takes minutes", batch, self._builder.identity)
        return self._build(batch)

    def export(self, batches: set[int]) -> list[Path]:
        """Build what is missing, whatever was refused before. Only then does the recipe become the model's."""
        for refusal in self._stem.parent.glob(f"{self._stem.name}-*.refused"):
            refusal.unlink(missing_ok=True)
        for batch in sorted(batches):
            if self._load(batch) is None:
                self._build(batch)
        write_atomically(_recipe_path(self._model), self._recipe.model_dump_json().encode())
        return [self._path(batch, "engine") for batch in sorted(batches)]

    def _load(self, batch: int) -> _Engine | None:
        try:
            content = self._path(batch, "engine").read_bytes()
            checksum, plan = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            return self._builder.load(plan, batch) if hashlib.sha256(plan).digest() == checksum else None
        except (OSError, EngineRefusedError):
            return None

    def _build(self, batch: int) -> _Engine:
        try:
            plan = self._builder.build(self._graph, batch)
            engine = self._builder.load(plan, batch)
            check_engine(engine.infer, self._model, batch, self._recipe.precision)
        except EngineRefusedError as error:
            write_atomically(self._path(batch, "refused"), str(error).encode())
            raise
        write_atomically(self._path(batch, "engine"), hashlib.sha256(plan).digest() + plan)
        return engine

    @cached_property
    def _graph(self) -> bytes:
        return with_precision(export_onnx(self._model), self._recipe.precision, self._recipe.ranges)

    def _path(self, batch: int, suffix: str) -> Path:
        return Path(f"{self._stem}-batch{batch}.{suffix}")


def _recipe_path(model: Path) -> Path:
    return model_folder(model) / "export.json"
