"""Dataclasses of arrays in one file: a NumPy archive with a JSON outline, and nothing pickled."""

import io
import json
import zlib
from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar
from zipfile import BadZipFile, ZipFile

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError

Value = TypeVar("Value")

_OUTLINE = "outline"
_MAX_BYTES = 2**33  # once it is unpacked


def save_archive(path: Path, value: object, version: int) -> None:
    """`value` is a dataclass of arrays, tuples, plain values and other such dataclasses."""
    arrays: dict[str, Any] = {}
    outline = {"format_version": version, "value": _outline(value, arrays)}
    arrays[_OUTLINE] = np.frombuffer(json.dumps(outline).encode(), np.uint8)
    np.savez_compressed(content := io.BytesIO(), **arrays)
    write_atomically(path, content.getvalue())


def load_archive(path: Path, kind: type[Value], parts: Sequence[type], version: int, what: str) -> Value:
    """`parts` are the dataclasses that a `kind` may hold, and `what` names it for the user."""
    try:
        with ZipFile(path) as packed:
            if sum(member.file_size for member in packed.infolist()) > _MAX_BYTES:
                raise InputError(path, f"unpacks to more than {_MAX_BYTES >> 30} GiB")
        with np.load(path, allow_pickle=False) as arrays:
            outline = json.loads(arrays[_OUTLINE].tobytes())
            if outline["value"]["type"] != kind.__name__:
                raise InputError(path, f"is not {what}")
            if outline["format_version"] != version:
                found = outline["format_version"]
                raise InputError(path, f"has format {found!r:.20}, and this lanestack reads {version}: make it again")
            value: Value = _filled(outline["value"], arrays, {each.__name__: each for each in (kind, *parts)})
            return value
    except OSError as error:
        raise InputError(path, error.strerror or f"is damaged, or not {what}") from error
    except (BadZipFile, zlib.error, EOFError, ValueError, KeyError, TypeError, RuntimeError, MemoryError) as error:
        raise InputError(path, f"is damaged, or not {what}") from error


def _outline(value: object, arrays: dict[str, Array]) -> object:
    if is_dataclass(value):
        held = {field.name: _outline(getattr(value, field.name), arrays) for field in fields(value)}
        return {"type": type(value).__name__, "fields": held}
    if isinstance(value, np.ndarray):
        arrays[name := str(len(arrays))] = value
        return {"array": name}
    if isinstance(value, tuple | list):
        return [_outline(each, arrays) for each in value]
    return value.item() if isinstance(value, np.generic) else value


def _filled(outline: Any, arrays: Any, types: dict[str, type]) -> Any:
    if isinstance(outline, list):
        return tuple(_filled(each, arrays, types) for each in outline)
    if not isinstance(outline, dict):
        return outline
    if "array" in outline:
        return arrays[outline["array"]]
    held = {name: _filled(each, arrays, types) for name, each in dict(outline["fields"]).items()}
    return types[outline["type"]](**held)
