"""Kalibr's camera chains. Their transforms lead to an IMU or another camera, not to the ground, so give no mount."""

import re
from collections.abc import Mapping
from typing import Any

from lanestack_core.calibration_files.values import Cameras, check_unused, lens_of, numbers, size_of, under
from lanestack_core.intrinsics import distortion_of

_NEEDED = ("camera_model", "intrinsics", "distortion_model", "distortion_coeffs", "resolution")
_KNOWN = {*_NEEDED, "rostopic", "T_cam_imu", "T_imu_cam", "T_cn_cnm1", "cam_overlaps", "timeshift_cam_imu"}


def accepts(values: Mapping[Any, Any]) -> bool:
    return any(map(_is_camera, values))


def read(values: Mapping[Any, Any], notes: list[str]) -> Cameras:
    check_unused([key for key in values if not _is_camera(key)], (), notes)
    cameras = []
    for name in sorted(filter(_is_camera, values), key=lambda name: int(name[3:])):
        with under(name):
            cameras.append({"name": name, **_camera(values[name], notes)})
    return cameras


def _is_camera(key: object) -> bool:
    return re.fullmatch("cam[0-9]{1,3}", str(key)) is not None


def _camera(values: object, notes: list[str]) -> dict[str, Any]:
    if not isinstance(values, dict):
        raise ValueError(f"expected {', '.join(_NEEDED)}, indented below it")
    absent = [key for key in _NEEDED if key not in values]
    check_unused([key for key in values if key not in _KNOWN], absent, notes)
    if absent:
        raise ValueError(f"has no {absent[0]}")
    if str(values["camera_model"]).lower() != "pinhole":
        raise ValueError(f"camera_model {values['camera_model']!s:.60} is not supported: calibrate as pinhole-equi")
    with under("resolution"):
        size = size_of(values["resolution"])
    with under("distortion_coeffs"):
        if len(coefficients := numbers(values["distortion_coeffs"])) > 5:
            raise ValueError(f"expected 4 numbers, found {len(coefficients)}")
        model, distortion = distortion_of(str(values["distortion_model"]), coefficients)
    with under("intrinsics"):
        if len(intrinsics := numbers(values["intrinsics"])) != 4:
            raise ValueError(f"expected fu, fv, pu and pv, found {len(intrinsics)} numbers")
        lens = lens_of(intrinsics, size, model, distortion)
    topic = str(values.get("rostopic") or "").strip().lstrip("/")
    return {"lens": lens, "source": topic and f"/{topic}"}
