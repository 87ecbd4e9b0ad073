"""A rig's cameras as the kernels need them: a ray for each pixel, and a word for each level of light."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from drive_sim.cameras.records import RAY, VIEW
from drive_sim.records import Record
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.raw import FULL_SCALE, RawFormat
from lanestack_core.rig import Rig, RigCamera, load_rig

_DEFAULT_SIZE = 1280, 960


def default_rig() -> Rig:
    """Eight 1280×960, 12-bit cameras that see all round the car."""
    return load_rig(Path(__file__).with_name("rig-eight-cameras.yaml"))


def camera_of(given: RigCamera | Camera) -> Camera:
    """What a rig file leaves out is a dashcam's. It is then exactly so, and not marked as assumed."""
    if isinstance(given, Camera):
        return given
    size = (given.capture.width, given.capture.height) if given.capture.width else _DEFAULT_SIZE
    lens, mount = given.lens.lens() if given.lens else None, given.mount.base_from_camera() if given.mount else None
    camera = Camera.with_assumptions(given.name, size[0], size[1] or 0, lens, mount, given.raw.format())
    return replace(camera, lens_assumed=False, mount_assumed=False)


def pattern_of(given: RigCamera | Camera) -> str:
    return (isinstance(given, RigCamera) and given.raw.pattern) or "rggb"


def resized(lens: Lens, width: int, height: int) -> Lens:
    """The same view, in another number of pixels."""
    x, y = width / lens.width, height / lens.height
    centre = (lens.cx + 0.5) * x - 0.5, (lens.cy + 0.5) * y - 0.5
    return Lens(width, height, lens.fx * x, lens.fy * y, *centre, lens.model, lens.distortion)


def scaled(lens: Lens, scale: float) -> Lens:
    return resized(lens, max(round(lens.width * scale), 2), max(round(lens.height * scale), 2))


def set_mount(view: Record, base_from_camera: Pose) -> None:
    view["position"] = base_from_camera.translation
    view["right"], view["down"], view["forward"] = base_from_camera.rotation.T


class Optics:
    """`views` holds a VIEW for each camera, in `base_link`, and `drawn` the lens that its rays are cast through."""

    def __init__(self, cameras: Sequence[Camera], drawn: Sequence[Lens], patterns: Sequence[str] = ()) -> None:
        lenses, formats = list(dict.fromkeys(drawn)), list(dict.fromkeys(camera.raw for camera in cameras))
        self.rays, self.curves = [_rays(lens) for lens in lenses], np.stack([_curve(raw) for raw in formats])
        first_rays = np.cumsum([0, *map(len, self.rays)])
        self.views = np.zeros(len(cameras), VIEW)
        for view, camera, lens in zip(self.views.view(np.recarray), cameras, drawn, strict=True):
            view.columns, view.rows, view.first_ray = lens.width, lens.height, first_rays[lenses.index(lens)]
            view.width, view.height, view.curve = camera.lens.width, camera.lens.height, formats.index(camera.raw)
            set_mount(view, camera.base_from_camera)
            white = _corners(camera.raw)[1][-1]
            view.black, view.headroom = camera.raw.black_level / white, max(white / 2**camera.raw.bits, 1) ** 0.5
        if patterns:
            self.views["sites"] = [["bgr".index(colour) for colour in pattern] for pattern in patterns]


@lru_cache(maxsize=8)
def _rays(lens: Lens) -> Array:
    directions = lens.unproject(np.dstack(np.meshgrid(np.arange(lens.width), np.arange(lens.height)))).astype("f4")
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    spread = np.fmax(*(np.linalg.norm(change, axis=-1) for change in np.gradient(directions, axis=(0, 1))))
    rays = np.zeros(spread.shape, RAY)
    rays["direction"] = np.nan_to_num(directions)
    rays["spread"] = np.nan_to_num(spread, nan=1 / lens.fx) * np.isfinite(directions[..., 0])
    return rays.reshape(-1)


def _corners(raw: RawFormat) -> Array:
    """The samples and the light at the corners of the companding curve."""
    return np.transpose([(0, 0), *(raw.knees or [(2**raw.bits - 1,) * 2])])


def _curve(raw: RawFormat) -> Array:
    samples, light = _corners(raw)
    words = np.rint(np.interp(np.linspace(0, light[-1], FULL_SCALE + 1), light, samples)).clip(0, 2**raw.bits - 1)
    return np.asarray(words.astype(np.uint16) << (16 - raw.bits if raw.alignment == "high" else 0))
