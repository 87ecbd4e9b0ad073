"""A frame's camera: from the rig file, or else from `camera_info` and `/tf_static`, or else assumed."""

import math
from dataclasses import replace

from lanestack_core.camera import DASHCAM_FIELD_OF_VIEW_RAD, Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.full_scale import from_full_scale
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.rig import MIN_HEIGHT_M, load_rig
from lanestack_core.transform_tree import BASE_LINK, TransformTree

_CHECKED_PIXEL_STEP = 37


class Calibration:
    """Set `published_lens` and add to `transforms` as messages come. `warnings` describe the latest frame.

    `name` picks one of the rig's cameras in place of the front one. `raw` is the rig's until a source knows better.
    """

    def __init__(self, source: str, rig_path: str, name: str = "") -> None:
        rig = load_rig(rig_path)
        self.rig = next((camera for camera in rig.cameras if camera.name == name), rig.front)
        self.raw = self.rig.raw.format()
        self.published_lens: Lens | None = None
        self.transforms = TransformTree()
        self.warnings: list[str] = []
        self._source, self._rig_path = source, rig_path
        self._latest: tuple[object, Camera] | None = None
        self._rig_lens = self.rig.lens.lens() if self.rig.lens else None
        self._rig_mount = self.rig.mount.base_from_camera() if self.rig.mount else None

    def set_samples(self, bits: int, alignment: str) -> None:
        """As the device gives them."""
        if (bits, alignment) != (self.raw.bits, self.raw.alignment):
            self.raw = replace(self.raw, bits=bits, alignment="high" if alignment == "high" else "low")

    def restore(self, frame: Frame) -> Frame:
        """A frame from a standard topic or a bag, with its samples where the sensor put them."""
        frame, self.raw = from_full_scale(frame, self.raw)
        return frame

    def camera(self, frame: Frame, frame_id: str = "") -> Camera:
        """The same object for as long as nothing changes."""
        self.warnings = []
        self._check_raw_range(frame)
        lens, mount = self._lens(frame), self._mount(frame_id)
        known = (frame.width, frame.height, lens, self.raw, mount and (mount.rotation.tobytes(), *mount.translation))
        if not self._latest or self._latest[0] != known:
            self._latest = (
                known,
                Camera.with_assumptions(self.rig.name, frame.width, frame.height, lens, mount, self.raw),
            )
        return self._latest[1]

    def _lens(self, frame: Frame) -> Lens | None:
        lens = self._rig_lens or self.published_lens
        if lens and (lens.width, lens.height) != (frame.width, frame.height):
            source, what = (self._rig_path, "the lens") if self.rig.lens else (self._source, "camera_info")
            raise InputError(
                source, f"{what} is for {lens.width}×{lens.height}, but the images are {frame.width}×{frame.height}"
            )
        return lens

    def _mount(self, frame_id: str) -> Pose | None:
        if self._rig_mount:
            return self._rig_mount
        if not frame_id:
            return None
        base_from_camera = self.transforms.lookup(BASE_LINK, frame_id)
        if base_from_camera is None:
            self.warnings.append(f"/tf_static does not join {BASE_LINK} to the image's frame {frame_id}")
        elif base_from_camera.translation[2] < MIN_HEIGHT_M:
            self.warnings.append(f"/tf_static is ignored: {frame_id} is not above {BASE_LINK}, which is on the ground")
        elif base_from_camera.rotation[2, 2] > math.cos(math.radians(45)):
            self.warnings.append(f"/tf_static is ignored: {frame_id} is no optical frame, as its z axis points up")
        else:
            return base_from_camera
        return None

    def _check_raw_range(self, frame: Frame) -> None:
        raw = self.raw
        sample = frame.pixels[::_CHECKED_PIXEL_STEP, ::_CHECKED_PIXEL_STEP]
        if frame.bayer_pattern and raw.alignment == "low" and int(sample.max()) >> raw.bits:
            self.warnings.append(f"raw samples exceed {raw.bits} bits: set raw.bits or raw.alignment in a rig file")


def camera_assumptions(camera: Camera) -> dict[str, str]:
    """What stands in for a missing calibration, in words for the user."""
    assumed = {}
    if camera.lens_assumed:
        assumed["lens"] = f"no calibration: assumed a dashcam's {math.degrees(DASHCAM_FIELD_OF_VIEW_RAD):.0f}° lens"
    if camera.mount_assumed:
        assumed["mount"] = "no camera mount: assumed a dashcam's, with the horizon estimated from the lanes"
    return assumed


def speed_assumption(speed_mps: float) -> str:
    return f"no odometry: assumed a speed of {speed_mps:g} m/s"
