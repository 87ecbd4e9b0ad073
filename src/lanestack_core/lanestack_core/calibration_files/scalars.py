"""OpenCV storage with a key for each number, such as `fx` or, as ORB-SLAM writes it, `Camera.fx`."""

import re
from collections.abc import Mapping
from typing import Any

from lanestack_core.calibration_files.values import check_unused, number, plain, under

_PINHOLE = ("fx", "fy", "cx", "cy")
_RATIONAL, _FISHEYE = ("k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"), ("k1", "k2", "k3", "k4")
_PASSED_ON = {"width": "width", "height": "height", "imagewidth": "width", "imageheight": "height", "type": "model"}
_PASSED_ON |= {"model": "model", "modeltype": "model", "distortionmodel": "model", "name": "name"}
_SECTIONS = ("projection_parameters", "distortion_parameters")
_KANNALA_BRANDT = dict(zip(("mu", "mv", "u0", "v0", "k2", "k3", "k4", "k5"), _PINHOLE + _FISHEYE, strict=True))


def flattened(values: dict[Any, Any]) -> dict[Any, Any]:
    """CamOdoCal and VINS keep the numbers in two sections, and count a fisheye's coefficients from k2."""
    if not isinstance(values.get(_SECTIONS[0]), dict):
        return values
    if (model := plain(values.get("model_type", "pinhole"))) not in ("pinhole", "pinholefull", "kannalabrandt"):
        raise ValueError(f"model_type {values['model_type']!s:.60} is not supported: use PINHOLE or KANNALA_BRANDT")
    names = _KANNALA_BRANDT if model == "kannalabrandt" else {}
    flat = {key: value for key, value in values.items() if key not in _SECTIONS}
    for section in (values[name] for name in _SECTIONS if isinstance(values.get(name), dict)):
        flat |= {names.get(key, key): value for key, value in section.items()}
    return flat | ({} if names else {"model_type": "pinhole"})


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
