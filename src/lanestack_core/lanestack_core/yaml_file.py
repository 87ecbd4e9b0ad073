"""Read a YAML file into a pydantic model, or say which key is wrong and why."""

import difflib
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError

from lanestack_core.errors import InputError

Model = TypeVar("Model", bound=BaseModel)

_WRONG_SPACES = {"\t": "a tab", "\xa0": "a no-break space"}


class _UniqueKeyLoader(yaml.SafeLoader):
    """PyYAML keeps the last of two equal keys, which hides an editing mistake."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"duplicate key {key.value}", problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def load_yaml_model(path: str | Path, model: type[Model]) -> Model:
    """The file's mapping as a `model`, which should forbid extra keys. An empty file gives its defaults."""
    values = _read(Path(path))
    if not isinstance(values, dict | None):
        raise InputError(path, f"expected keys with values, found a {type(values).__name__}")
    try:
        return model.model_validate(values or {})
    except ValidationError as error:
        raise InputError(path, _describe(error, model)) from error


def _read(path: Path) -> object:
    try:
        # Given bytes, PyYAML honours the byte-order marks of UTF-8 and UTF-16 that Windows editors write.
        return yaml.load(path.read_bytes(), _UniqueKeyLoader)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except yaml.MarkedYAMLError as error:
        raise InputError(path, _locate(error)) from error
    except yaml.YAMLError as error:
        raise InputError(path, "not text in UTF-8 or UTF-16") from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"not valid YAML: {error}") from error


def _locate(error: yaml.MarkedYAMLError) -> str:
    """A wrong kind of space cannot be seen, and may show as an error on the next line."""
    if not (mark := error.problem_mark):
        return str(error.problem)
    lines = (mark.buffer or "").splitlines()
    for number in (mark.line + 1, mark.line):
        for space, name in _WRONG_SPACES.items():
            if space in "".join(lines[number - 1 : number]):
                return f"line {mark.line + 1}: {error.problem} (line {number} has {name}: use plain spaces)"
    return f"line {mark.line + 1}: {error.problem}"


def _describe(error: ValidationError, model: type[BaseModel]) -> str:
    # A misspelt key also leaves the right one missing, and the misspelling is the more useful news.
    first = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
    key = ".".join(str(part) for part in first["loc"])
    if first["type"] == "extra_forbidden":
        close = difflib.get_close_matches(key, model.model_fields, n=1)
        return f"unknown key {key}" + (f" (did you mean {close[0]}?)" if close else "")
    cause = first["msg"].removeprefix("Value error, ")
    if isinstance(first["input"], str | int | float):
        cause += f", found {first['input']!r:.60}"
    return f"{key}: {cause}" if key else cause
