"""The mode that a camera is run in: what the rig asks for, and for the rest what suits the networks."""

import math

from camera_ingest.live.pixel_formats import PIXEL_FORMATS
from camera_ingest.live.v4l2.modes import Mode, Size, describe
from lanestack_core.errors import InputError
from lanestack_core.rig import RigCamera

USUAL_RATE_HZ = 30.0
_FLUENT_HZ = 24.0
_USUAL_PIXELS = 1280 * 720
_RATE_TOLERANCE = 0.02  # 29.97 Hz will do for 30
_OTHER_NAMES = {"MJPEG": "MJPG", "YUY2": "YUYV", "GRAY": "GREY"}


def wanted_size(camera: RigCamera) -> Size | None:
    if camera.capture.width and camera.capture.height:
        return camera.capture.width, camera.capture.height
    return camera.lens.size if camera.lens and camera.lens.width else None


def choose_mode(camera: RigCamera, modes: list[Mode], present_code: str) -> Mode:
    """A fluent rate comes first, then a size near 1280×720, then the format."""
    fitting = [mode for mode in modes if mode.code in PIXEL_FORMATS]
    if not fitting:
        offered = " ".join(dict.fromkeys(mode.code for mode in modes)) or "none"
        raise InputError(camera.source, f"has no format that can be read directly ({offered}): use a pipeline")
    if code := camera.capture.format:
        fitting = _in_format(code, fitting)
    if size := wanted_size(camera):
        fitting = [mode for mode in fitting if mode.size == size]
    if not fitting:
        raise refusal(camera, modes)
    if rate := camera.rate_hz:
        timely = [mode for mode in fitting if abs(mode.nearest_rate_hz(rate) / rate - 1) <= _RATE_TOLERANCE]
        if not timely:
            rates = sorted({fastest for mode in fitting for _, fastest in mode.rates_hz})
            raise refusal(camera, modes, f" (only at {', '.join(f'{each:.4g}' for each in rates)} Hz)")
        fitting = timely
    return min(
        fitting, key=lambda mode: (*_cost_of_timing_and_size(mode), *_cost_of_format(mode, camera, present_code))
    )


def refusal(camera: RigCamera, modes: list[Mode], remark: str = "") -> InputError:
    size = wanted_size(camera)
    request = " ".join(filter(None, [camera.capture.format, "{}×{}".format(*size) if size else ""])) or "frames"
    request += f" at {camera.rate_hz:g} Hz" if camera.rate_hz else ""
    return InputError(camera.source, f"does not give {request}{remark}. It offers {'; '.join(describe(modes))}")


def _in_format(code: str, modes: list[Mode]) -> list[Mode]:
    """Case matters only where the code is exact, since pGAA and pgAA are different patterns."""
    if code in PIXEL_FORMATS:
        return [mode for mode in modes if mode.code == code]
    return [mode for mode in modes if mode.code.upper() == _OTHER_NAMES.get(code.upper(), code.upper())]


def _cost_of_timing_and_size(mode: Mode) -> tuple[float, float]:
    rate_hz = min(mode.nearest_rate_hz(USUAL_RATE_HZ), _FLUENT_HZ)
    return -rate_hz, abs(math.log(max(math.prod(mode.size), 1) / _USUAL_PIXELS))


def _cost_of_format(mode: Mode, camera: RigCamera, present_code: str) -> tuple[bool, bool, bool, int]:
    """Raw is preferred where the rig describes it. A sensor's present pattern is the one that its flips give."""
    kind, stated = PIXEL_FORMATS[mode.code], camera.raw.model_fields_set
    present = PIXEL_FORMATS.get(present_code)
    pattern = camera.raw.pattern or (present and present.pattern)
    return (
        bool(stated) and not kind.pattern,
        "bits" in stated and kind.bits != camera.raw.bits,
        bool(kind.pattern and pattern) and kind.pattern != pattern,
        list(PIXEL_FORMATS).index(mode.code),
    )
