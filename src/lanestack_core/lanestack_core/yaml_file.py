"""Read a YAML file into a pydantic model, or say which key is wrong and why."""

import difflib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import yaml
from pydantic import BaseModel, BeforeValidator, ValidationError

from lanestack_core.errors import InputError
from lanestack_core.yaml_loader import BoundedLoader

Model = TypeVar("Model", bound=BaseModel)

MAX_BYTES = 2**20
# What a word processor or a web page puts in the place of plain characters.
_TYPOGRAPHY = str.maketrans("\xa0\u2212", " -", "\u200b\ufeff")
_PLAINER = {"tuple_type": "expected a list", "model_type": "expected keys with values"}

FirstVersion = Annotated[Literal[1], BeforeValidator(lambda version: 1 if version == "1" else version)]


def load_yaml_model(path: str | Path, model: type[Model]) -> Model:
    """The file's mapping as a `model`, which should forbid extra keys. An empty file gives its defaults."""
    return validated(path, parse_yaml(path, read_text(path)), model)


def read_text(path: str | Path) -> str:
    """UTF-8 or UTF-16, with or without a byte-order mark, and with any line ends. Other bytes do no harm."""
    try:
        with Path(path).open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    if len(content) > MAX_BYTES:
        raise InputError(path, f"is larger than {MAX_BYTES >> 20} MiB, the limit for a file of settings")
    return re.sub("\r\n?", "\n", content.decode(json.detect_encoding(content), errors="replace"))


def parse_yaml(path: str | Path, text: str) -> dict[Any, Any]:
    try:
        values = yaml.load(_as_meant(text), BoundedLoader)
    except yaml.MarkedYAMLError as error:
        raise InputError(path, _locate(error, text)) from error
    except yaml.YAMLError as error:
        raise InputError(path, "not text in UTF-8 or UTF-16") from error
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError) as error:  # a value unfit for its tag
        raise InputError(path, f"not valid YAML: {error!s:.100}") from error
    if not isinstance(values, dict | None):
        raise InputError(path, f"expected keys with values, found a {type(values).__name__}")
    return values or {}


def validated(path: str | Path, values: object, model: type[Model]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        raise InputError(path, describe(error, model)) from error


def describe(error: ValidationError, model: type[BaseModel]) -> str:
    # A misspelt key also leaves the right one missing, and the misspelling is the more useful news.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = ".".join(f"{part!s:.60}" for part in first["loc"])
    if first["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(first["loc"][-1])[:60], _keys_at(model, first["loc"][:-1]), 1, 0.5)
        return f"unknown key {key}" + (f" (did you mean {close[0]}?)" if close else "")
    cause = _PLAINER.get(first["type"]) or first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float):
        cause += f", found {first['input']!r:.60}"
    return f"{key}: {cause}" if key else cause


def _keys_at(annotation: Any, location: Sequence[int | str]) -> list[str]:
    """The keys of the section that `location` leads to, through lists and optional sections."""
    if get_args(annotation):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, location)]
    fields = getattr(annotation, "model_fields", {})
    names = [part for part in location if isinstance(part, str)]
    if not names:
        return list(fields)
    return _keys_at(fields[names[0]].annotation, names[1:]) if names[0] in fields else []


def _as_meant(text: str) -> str:
    """A tab is one step of the file's own indentation, and as in OpenCV, a number may follow its key's colon."""
    text = text.translate(_TYPOGRAPHY)
    step = min(map(len, re.findall(r"(?m)^ +(?=[\w-])", text)), default=2)
    return re.sub(r"(?m)^( *[A-Za-z_][\w.]*:)(?=[-\d\[])", r"\1 ", text.expandtabs(min(step, 8)))


def _locate(error: yaml.MarkedYAMLError, text: str) -> str:
    """A tab cannot be seen, and may show as an error on the next line."""
    if not (mark := error.problem_mark):
        return str(error.problem)
    lines, place = text.split("\n"), f"line {mark.line + 1}: {error.problem!s:.200}"
    tabbed = [number for number in (mark.line + 1, mark.line) if "\t" in "".join(lines[number - 1 : number])]
    return f"{place} (line {tabbed[0]} has a tab: use plain spaces)" if tabbed else place
