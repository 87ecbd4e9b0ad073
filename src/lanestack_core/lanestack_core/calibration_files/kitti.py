"""KITTI's `calib_cam_to_cam.txt`, and the files of its object, tracking and odometry sets, which give no image size."""

import re

from lanestack_core.calibration_files.values import Cameras, check_unused, lens_of, numbers, size_of, under
from lanestack_core.intrinsics import distortion_of

_ORDER = "2301"  # the left colour camera, which the benchmarks use, is the front one
_CAMERA_KEY = re.compile(r"(?m)^[^\S\n]*(P[0-3]|P_rect_0\d|K_0\d)(:|[^\S\n])+[-+]?\d\S*[^\S\n]+[-+]?\d")
_KNOWN = re.compile(r"[SKDRT]_0\d|[SRP]_rect_0\d|P\d|R0?_rect|Tr(_\w+)?|calib_time|corner_dist")


def accepts(text: str) -> bool:
    return _CAMERA_KEY.search(text) is not None


def read(text: str, notes: list[str]) -> Cameras:
    values: dict[str, str] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if words := line.partition("#")[0].replace(":", " ", 1).split(maxsplit=1):
            if words[0] in values:
                raise ValueError(f"line {number}: duplicate key {words[0]:.60}")
            values[words[0]] = "".join(words[1:])
    check_unused([key for key in values if not _KNOWN.fullmatch(key)], (), notes)
    whole = any(key.startswith(("K_0", "P_rect_0")) for key in values)
    found = {
        digit: _raw_and_rectified(values, f"0{digit}") if whole else _projection(values, digit) for digit in _ORDER
    }
    return [{"name": f"cam{digit}", **lenses} for digit, lenses in found.items() if lenses]


def _projection(values: dict[str, str], digit: str) -> dict[str, object]:
    with under(key := f"P{digit}"):
        # Data sets that borrow the format fill the cameras that they lack with zeros.
        return {"lens": lens_of(matrix, None)} if any(matrix := numbers(values.get(key))) else {}


def _raw_and_rectified(values: dict[str, str], camera: str) -> dict[str, object]:
    def entry(letter: str) -> list[float]:
        with under(key := f"{letter}_{camera}"):
            if key not in values:
                raise ValueError("is missing")
            return numbers(values[key])

    def size(letter: str) -> tuple[int, int]:
        found = entry(letter)
        with under(f"{letter}_{camera}"):
            return size_of(found)

    lenses = []
    if values.keys() & {f"K_{camera}", f"D_{camera}"}:
        matrix, raw_size, coefficients = entry("K"), size("S"), entry("D")
        with under(f"D_{camera}"):
            model, distortion = distortion_of("plumb_bob", coefficients)
        with under(f"K_{camera}"):
            lenses.append(lens_of(matrix, raw_size, model, distortion))
    if f"P_rect_{camera}" in values:
        matrix, rectified_size = entry("P_rect"), size("S_rect")
        with under(f"P_rect_{camera}"):
            lenses.append(lens_of(matrix, rectified_size))
    return dict(zip(("lens", "rectified"), lenses, strict=False))
