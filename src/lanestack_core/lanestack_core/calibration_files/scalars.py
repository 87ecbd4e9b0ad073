"""OpenCV storage with a key for each number, such as `fx` or, as ORB-SLAM writes it, `Camera.fx`."""

import re
from collections.abc import Mapping
from typing import Any

from lanestack_core.calibration_files.values import check_unused, number, plain, under

_PINHOLE = ("fx", "fy", "cx", "cy")
_RATIONAL, _FISHEYE = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"), ("k1", "k2", "k3", "k4")
_PASSED_ON = {"width": "width", "height": "height", "imagewidth": "width", "imageheight": "height", "type": "model"}
_PASSED_ON |= {"model": "model", "distortionmodel": "model"}


def accepts(values: Mapping[Any, Any]) -> bool:
    return any(_bare(key) in _PINHOLE for key in values)


def as_matrices(values: Mapping[Any, Any], notes: list[str]) -> dict[str, Any]:
    keys = {_bare(key): key for key in values}
    absent = [name for name in _PINHOLE if name not in keys]
    check_unused([key for name, key in keys.items() if name not in (*_PINHOLE, *_RATIONAL, *_PASSED_ON)], absent, notes)
    if absent:
        raise ValueError(f"has no {absent[0]}")

    def entry(name: str) -> float:
        with under(keys.get(name)):
            return number(values[keys[name]]) if name in keys else 0.0

    matrices = {_PASSED_ON[name]: values[key] for name, key in keys.items() if name in _PASSED_ON}
    terms = _FISHEYE if "k4" in keys and not keys.keys() & {"p1", "p2"} else _RATIONAL
    return matrices | {"intrinsics": list(map(entry, _PINHOLE)), "distortion": list(map(entry, terms))}


def _bare(key: object) -> str:
    return re.sub("^camera1?", "", plain(key))
