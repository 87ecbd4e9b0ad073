"""A model's engines on disk: built when absent, stale or damaged, and kept only if they agree with PyTorch."""

import logging
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Generic, Literal, Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from lanestack_core.atomic_file import write_atomically
from lanestack_core.engines.cache import digest, read_checked, write_checked
from lanestack_core.engines.errors import EngineRefusedError, NoEngineError
from lanestack_core.engines.precision import Precision
from lanestack_core.errors import InputError

_RECIPE = "export.json"
_log = logging.getLogger(__name__)

_Loaded = TypeVar("_Loaded", covariant=True)
_Engine = TypeVar("_Engine")


class Recipe(BaseModel):
    """What the user exported, which is all that it takes to build the engines again."""

    format_version: Literal[1] = 1
    precision: Precision = "float16"
    ranges: dict[str, float] = {}


class Builder(Protocol[_Loaded]):
    """`identity` names the device and the runtime's version. Both methods raise EngineRefusedError if they fail."""

    identity: str

    def build(self, graph: bytes, batch: int) -> bytes: ...

    def load(self, plan: bytes, batch: int) -> _Loaded: ...


def read_recipe(folder: Path) -> Recipe:
    """From a model's folder in the cache."""
    path = folder / _RECIPE
    try:
        return Recipe.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        raise NoEngineError(folder) from None
    except (OSError, ValidationError) as error:
        raise EngineRefusedError(f"{path} cannot be read: run `lanestack model export` again") from error


class Store(ABC, Generic[_Engine]):
    """An engine is for one `batch`, the number of cameras. `sources` is a digest of the code that makes it."""

    def __init__(self, folder: Path, sources: str, recipe: Recipe, builder: Builder[_Engine]) -> None:
        self._recipe, self._builder = recipe, builder
        key = digest(f"{sources} {builder.identity} {recipe.model_dump_json()}".encode())
        self._stem = folder / f"{recipe.precision}-{key}"

    @abstractmethod
    def graph(self, batch: int) -> bytes:
        """The ONNX graph to build from."""

    @abstractmethod
    def check(self, engine: _Engine, batch: int) -> None:
        """Raises EngineRefusedError unless a new engine agrees with PyTorch."""

    def open(self, batch: int) -> _Engine:
        """A refusal is remembered, so that each start does not spend minutes on it."""
        if (engine := self._load(batch)) is not None:
            return engine
        if (refusal := self._path(batch, "refused")).exists():
            raise EngineRefusedError(f"{refusal.read_text(errors='replace')} (`lanestack model export` tries again)")
        _log.warning("Building an engine for batches of %d on %s, which takes minutes", batch, self._builder.identity)
        try:
            return self._build(batch)
        except InputError as error:  # a full or read-only cache
            raise EngineRefusedError(str(error)) from error

    def export(self, batches: set[int]) -> list[Path]:
        """Build what is missing, whatever was refused before. Only then does the recipe become the model's."""
        for refusal in self._stem.parent.glob(f"{self._stem.name}-*.refused"):
            refusal.unlink(missing_ok=True)
        for batch in sorted(batches):
            if self._load(batch) is None:
                self._build(batch)
        write_atomically(self._stem.parent / _RECIPE, self._recipe.model_dump_json().encode())
        return [self._path(batch, "engine") for batch in sorted(batches)]

    def _load(self, batch: int) -> _Engine | None:
        plan = read_checked(self._path(batch, "engine"))
        try:
            return None if plan is None else self._builder.load(plan, batch)
        except EngineRefusedError:
            return None

    def _build(self, batch: int) -> _Engine:
        try:
            plan = self._builder.build(self.graph(batch), batch)
            engine = self._builder.load(plan, batch)
            self.check(engine, batch)
        except EngineRefusedError as error:
            write_atomically(self._path(batch, "refused"), str(error).encode())
            raise
        write_checked(self._path(batch, "engine"), plan)
        return engine

    def _path(self, batch: int, suffix: str) -> Path:
        return Path(f"{self._stem}-batch{batch}.{suffix}")
