"""Labelled pictures, in the folder layouts of TuSimple and CULane."""

import gzip
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError, model_validator

from lane_perception.pixels import column_at_row
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError

Split = Literal["train", "test"]
_TUSIMPLE_FILES = {"train": "label_data_*.json", "test": "test_label.json"}


@dataclass(frozen=True, eq=False)
class Example:
    """`lanes` are (N, 2) pixels, left to right and nearest first.

    Unless it is `complete`, boundaries may be missing or stop short. `rows` are TuSimple's `h_samples`.
    """

    image: Path
    lanes: tuple[Array, ...]
    complete: bool = True
    rows: Array | None = None


class _TuSimpleLine(BaseModel):
    raw_file: str
    h_samples: list[FiniteFloat]
    lanes: list[list[FiniteFloat]]

    @model_validator(mode="after")
    def _one_x_per_row(self) -> "_TuSimpleLine":
        if any(len(lane) != len(self.h_samples) for lane in self.lanes):
            raise ValueError("a lane is not as long as h_samples")
        return self


def read_dataset(path: Path, split: Split) -> list[Example]:
    """Read a TuSimple label file, a CULane list file, or the usual files for `split` in either's folder."""
    files = _label_files(path, split) if path.is_dir() else [path]
    examples = [
        example for file in files for example in (read_culane if file.suffix.lower() == ".txt" else read_tusimple)(file)
    ]
    if not examples:
        raise InputError(path, "lists no pictures")
    if missing := next((example.image for example in examples if not example.image.is_file()), None):
        raise InputError(missing, f"no such picture, though {path} lists it")
    return examples


def read_footage(folder: Path) -> list[Example]:
    """Every JPEG and PNG under `folder`, with what a `labels.json` beside it knows of its lanes."""
    known = {example.image: example for file in folder.rglob("labels.json") for example in read_tusimple(file)}
    pictures = sorted(path for path in folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    if not pictures:
        raise InputError(folder, "holds no JPEG or PNG pictures")
    return [replace(known.get(path, Example(path, ())), complete=False) for path in pictures]


def read_tusimple(path: Path) -> Iterator[Example]:
    """JSON lines, optionally gzipped, whose pictures lie relative to the file."""
    for number, line in _lines(path):
        try:
            label = _TuSimpleLine.model_validate_json(line)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(path, f"line {number}: {'.'.join(map(str, first['loc']))} {first['msg']}") from error
        rows = np.array(label.h_samples)
        lanes = (np.column_stack([xs, rows])[np.array(xs) >= 0] for xs in label.lanes)
        yield Example(path.parent / label.raw_file, ordered(lanes), rows=rows)


def read_culane(list_file: Path) -> Iterator[Example]:
    """A list under the data set's `list` folder. Each picture's lanes are in a `.lines.txt` beside it."""
    root = next(
        (folder.parent for folder in list_file.absolute().parents[:2] if folder.name == "list"), list_file.parent
    )
    for _, entry in _lines(list_file):
        image = root / entry.split()[0].lstrip("/")
        labels = image.with_suffix(".lines.txt")
        lanes = []
        for number, line in _lines(labels):
            try:
                lanes.append(np.asarray_chkfinite(line.split(), float).reshape(-1, 2))
            except ValueError as error:
                raise InputError(labels, f"line {number} is not pairs of x and y") from error
        yield Example(image, ordered(lanes))


def ordered(lanes: Iterable[Array]) -> tuple[Array, ...]:
    """Lanes left to right, each with one point to a row, nearest first. Lanes of a single point are dropped."""
    by_row = [lane[np.unique(-lane[:, 1], return_index=True)[1]] for lane in lanes]
    kept = [lane for lane in by_row if len(lane) > 1]
    bottom = max((lane[0, 1] for lane in kept), default=0)
    return tuple(sorted(kept, key=lambda lane: column_at_row(lane, bottom)))


def _label_files(folder: Path, split: Split) -> list[Path]:
    for pattern in (f"list/{split}.txt", f"list/{split}_gt.txt", _TUSIMPLE_FILES[split], "labels.json"):
        if files := sorted(folder.glob(pattern)):
            return files
    raise InputError(folder, f"holds no list/{split}.txt (CULane), {_TUSIMPLE_FILES[split]} or labels.json (TuSimple)")


def _lines(path: Path) -> list[tuple[int, str]]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as file:
            return [(number, line) for number, line in enumerate(file, 1) if line.strip()]
    except UnicodeDecodeError as error:
        raise InputError(path, "is not UTF-8 text") from error
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error
