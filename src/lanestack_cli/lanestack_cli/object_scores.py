"""A run's road users against a drive's labels."""

import csv
import json
import math
from bisect import bisect_left
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from lanestack_core.errors import InputError

_RANGE_M, _HALF_LANE_M = 40.0, 1.75
_TOLERANCE_M, _TOLERANCE_SHARE = 2.0, 0.15
_SAME_STAMP_S = 0.001
_COLUMNS = "stamp_ns, track, x_m, y_m, truncated and occluded"


class _Label(NamedTuple):
    track: str
    place: complex
    is_wanted: bool


def score_objects(frames_file: Path, labels_file: Path) -> dict[str, float | None]:
    """Each reported object stands for one label at most. A phantom is counted in every frame that has it."""
    frames, labels = _read_frames(frames_file), _read_labels(labels_file)
    stamps = sorted(labels)
    errors_m: list[float] = []
    ids: dict[str, list[int]] = defaultdict(list)
    wanted, phantoms = 0, []
    for stamp, reported in frames:
        nearest = stamps[min(bisect_left(stamps, stamp - _SAME_STAMP_S), len(stamps) - 1)]
        true = labels[nearest] if abs(nearest - stamp) <= _SAME_STAMP_S else []
        pairs = _pairs(true, reported)
        wanted += sum(label.is_wanted for label in true)
        phantoms += [number for number, place in reported.items() if number not in pairs and _is_in_our_lane(place)]
        for number, label in pairs.items():
            if label.is_wanted:
                errors_m.append(abs(reported[number] - label.place))
                ids[label.track].append(number)
    if not wanted:
        raise InputError(labels_file, f"has no road user in plain view at any stamp of {frames_file}")
    return {
        "frames": len(frames),
        "labelled": wanted,
        "found": len(errors_m),
        "recall": round(len(errors_m) / wanted, 4),
        "median_error_m": round(float(np.median(errors_m)), 2) if errors_m else None,
        "id_switches": sum(before != after for each in ids.values() for before, after in pairwise(each)),
        "phantoms": len(phantoms),
        "phantom_tracks": len(set(phantoms)),
    }


def _is_in_our_lane(place: complex) -> bool:
    return 0 < place.real <= _RANGE_M and abs(place.imag) <= _HALF_LANE_M


def _pairs(true: list[_Label], reported: dict[int, complex]) -> dict[int, _Label]:
    """By the reported id: as many as can be within their tolerance."""
    places = np.array([label.place for label in true], complex)
    tolerances = np.maximum(_TOLERANCE_M, _TOLERANCE_SHARE * np.abs(places))
    shares = np.abs(np.array(list(reported.values()), complex)[:, None] - places) / tolerances
    rows, columns = linear_sum_assignment(np.where(shares <= 1, shares, 1e6))
    numbers = list(reported)
    return {numbers[row]: true[column] for row, column in zip(rows, columns, strict=True) if shares[row, column] <= 1}


def _read_frames(path: Path) -> list[tuple[float, dict[int, complex]]]:
    try:
        with path.open(encoding="utf-8") as file:
            return [
                (float(line["stamp"]), {int(each["id"]): _place(each["x"], each["y"]) for each in line["objects"]})
                for line in map(json.loads, file)
            ]
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(path, "is not the frames.jsonl of a run") from error


def _read_labels(path: Path) -> dict[float, list[_Label]]:
    labels = defaultdict(list)
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        rows = csv.DictReader(file)
        try:
            for row in rows:
                place = _place(row["x_m"], row["y_m"])
                is_plain = float(row["truncated"]) == float(row["occluded"]) == 0
                label = _Label(row["track"], place, is_plain and abs(place) <= _RANGE_M)
                labels[int(row["stamp_ns"]) / 1e9].append(label)
        except (ValueError, KeyError, TypeError, OverflowError, csv.Error) as error:
            raise InputError(path, f"line {rows.line_num} needs numbers in the columns {_COLUMNS}") from error
    if not labels:
        raise InputError(path, f"has no rows, which need the columns {_COLUMNS}")
    return labels


def _place(x: str | float, y: str | float) -> complex:
    if not math.isfinite(float(x) + float(y)):
        raise ValueError("not finite")
    return complex(float(x), float(y))
