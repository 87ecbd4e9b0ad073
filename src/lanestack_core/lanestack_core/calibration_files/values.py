"""What the readers share: numbers, names and lenses, each refused with the key that it stood under."""

import difflib
import math
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError

from lanestack_core.intrinsics import pinhole_of
from lanestack_core.rig import FRONT, MAX_NAME_LENGTH, RigLens
from lanestack_core.yaml_file import describe

Cameras = list[dict[str, Any]]  # each with the keys of a rig file's camera

_MAX_NAMED_KEYS = 8


@contextmanager
def under(key: object) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise ValueError(f"{key!s:.60}: {describe(error, RigLens)}") from error
    except ValueError as error:
        raise ValueError(f"{key!s:.60}: {error}") from error


def numbers(value: object) -> list[float]:
    """Row by row, from a number, a text of numbers, nested lists, or `rows`, `cols` and `data`."""
    if isinstance(value, dict):
        if "data" not in value:
            raise ValueError(f"expected rows, cols and data, found {', '.join(map(str, value)):.60}")
        found = numbers(value["data"])
        rows, columns = (whole(value[key]) if key in value else 0 for key in ("rows", "cols"))
        if rows * columns not in (0, len(found)):
            raise ValueError(f"rows and cols say {rows}×{columns}, but data has {len(found)} numbers")
        return found
    if isinstance(value, list):
        if None in value:  # leaving it out would move the others
            raise ValueError(f"number {value.index(None) + 1} is empty")
        return [number for item in value for number in numbers(item)]
    return [] if value is None else list(map(_number, str(value).split()))


def number(value: object) -> float:
    if len(found := numbers(value)) != 1:
        raise ValueError(f"expected one number, found {len(found)}")
    return found[0]


def whole(value: object) -> int:
    if not (found := number(value)).is_integer() or not 0 <= found < 2**31:
        raise ValueError(f"expected a whole number from 0, found {found:g}")
    return int(found)


def size_of(value: object) -> tuple[int, int]:
    if len(found := numbers(value)) != 2:
        raise ValueError(f"expected a width and a height, found {len(found)} numbers")
    return whole(found[0]), whole(found[1])


def lens_of(
    matrix: Sequence[float], size: tuple[int, int] | None, model: str = "plumb_bob", distortion: Sequence[float] = ()
) -> RigLens:
    """`matrix` may also be just fx, fy, cx and cy."""
    if len(matrix) == 4:
        fx, fy, cx, cy = matrix
        matrix = [fx, 0, cx, 0, fy, cy, 0, 0, 1]
    if matrix and not any(matrix[:6]):
        raise ValueError("is all zero, which means that the camera is not calibrated")
    if any(abs(each) > 1 for each in distortion) and all(float(each).is_integer() for each in distortion):
        raise ValueError("its distortion coefficients are all whole numbers: write decimal points, not commas")
    keys = ("width", "height", "fx", "fy", "cx", "cy", "model", "distortion")
    values = (*(size or (None, None)), *pinhole_of(matrix), model, distortion)
    return RigLens.model_validate(dict(zip(keys, values, strict=True)))


def ros_name(name: object) -> str:
    """The nearest name that may stand in a topic."""
    words = "_".join(re.findall("[A-Za-z0-9]+", str(name or "")))
    return (words if words[:1].isalpha() else words and f"camera_{words}")[:MAX_NAME_LENGTH].rstrip("_") or FRONT


def plain(key: object) -> str:
    """`cameraMatrix`, `Camera_Matrix` and `camera matrix` are one key."""
    return re.sub(r"[\W_]", "", str(key).lower())


def check_unused(keys: Iterable[object], absent: Collection[str], notes: list[str]) -> None:
    """Tools add keys of their own, which are only named. One that looks like an `absent` key is a mistake."""
    names, wanted = [f"{key!s:.60}" for key in keys], {plain(key): key for key in absent}
    for name in names:
        if close := difflib.get_close_matches(plain(name), wanted, 1, 0.8):
            raise ValueError(f"unknown key {name} (did you mean {wanted[close[0]]}?)")
    if names:
        more = len(names) - _MAX_NAMED_KEYS
        notes.append(
            f"unknown keys are ignored: {', '.join(names[:_MAX_NAMED_KEYS])}" + f" and {more} more" * (more > 0)
        )


def _number(word: str) -> float:
    try:
        found = float(word.removesuffix(","))
    except ValueError:
        hint = " (write a decimal point, and no other separator)" if re.search(r"\d,\d", word) else ""
        raise ValueError(f"expected a number, found {word!r:.40}{hint}") from None
    if not math.isfinite(found):
        raise ValueError(f"expected a finite number, found {word:.40}")
    return found
