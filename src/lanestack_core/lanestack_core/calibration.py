"""A frame's camera: from the rig file, or else from `camera_info` and `/tf_static`, or else assumed."""

import math
from dataclasses import replace

from lanestack_core.calibration_files import read_rig
from lanestack_core.camera import DASHCAM_FIELD_OF_VIEW_RAD, Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.full_scale import from_full_scale
from lanestack_core.intrinsics import is_rectified
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.rig import MAX_HEIGHT_M, MIN_HEIGHT_M, RigLens
from lanestack_core.transform_tree import BASE_LINK, TransformTree

_CHECKED_PIXEL_STEP = 37


class Calibration:
    """Set `published_lens` and add to `transforms` as messages come. `warnings` describe the latest frame.

    `name` picks one of the rig's cameras in place of the front one. `raw` is the rig's until a source knows better.
    `image_topic` tells whether the images are rectified, and `frame_from_image` how that has turned them.
    """

    def __init__(self, source: str, rig_path: str, name: str = "") -> None:
        rig, self._notes = read_rig(rig_path)
        self.rig = next((camera for camera in rig.cameras if camera.name == name), rig.front)
        self.raw = self.rig.raw.format()
        self.published_lens: Lens | None = None
        self.image_topic = ""
        self.frame_from_image: Pose | None = None
        self.transforms = TransformTree()
        self.warnings: list[str] = []
        self._source, self._rig_path = source, rig_path
        self._latest: tuple[object, Camera] | None = None
        self._rig_lenses = [lens for camera in rig.cameras for lens in (camera.lens, camera.rectified) if lens]
        self._by_source = {
            camera.source.removesuffix("/compressed").strip("/"): camera for camera in rig.cameras if camera.source
        }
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
        self.warnings = list(self._notes)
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
        size, published = (frame.width, frame.height), self.published_lens
        if own := self._own_lenses():
            # From a file, the camera node has chosen among the rig's lenses, and publishes its choice.
            chosen = [each for each in self._rig_lenses if published and each.lens(size) == published]
            if fitting := [each for each in chosen + own if each.fits(*size)]:
                return fitting[0].lens(size)
            sizes = dict.fromkeys("about " * (not each.width) + "{}×{}".format(*each.size) for each in own)
            raise InputError(
                self._rig_path, f"the lens is for {' or '.join(sizes)}, but the images are {size[0]}×{size[1]}"
            )
        if published and (published.width, published.height) != size:
            raise InputError(
                self._source,
                f"camera_info is for {published.width}×{published.height}, but the images are {size[0]}×{size[1]}",
            )
        return published

    def _own_lenses(self) -> list[RigLens]:
        """The likelier comes first. A camera that names the images' topic as its source is theirs."""
        camera = self._by_source.get(self.image_topic.removesuffix("/compressed").strip("/"), self.rig)
        lenses = (camera.rectified, camera.lens) if is_rectified(self.image_topic) else (camera.lens, camera.rectified)
        return [lens for lens in lenses if lens]

    def _mount(self, frame_id: str) -> Pose | None:
        return self._rig_mount or (self.published_mount(frame_id) if frame_id else None)

    def published_mount(self, frame_id: str) -> Pose | None:
        """From /tf_static. If it gives none that is usable, `warnings` say why."""
        base_from_camera = self.transforms.lookup(BASE_LINK, frame_id)
        if base_from_camera is None:
            self.warnings.append(f"/tf_static does not join {BASE_LINK} to the image's frame {frame_id}")
        elif base_from_camera.translation[2] < MIN_HEIGHT_M:
            self.warnings.append(f"/tf_static is ignored: {frame_id} is not above {BASE_LINK}, which is on the ground")
        elif base_from_camera.translation[2] > MAX_HEIGHT_M:
            height = base_from_camera.translation[2]
            self.warnings.append(f"/tf_static is ignored: {frame_id} is {height:g} m up, so it is not in metres")
        elif base_from_camera.rotation[2, 2] > math.cos(math.radians(45)):
            self.warnings.append(f"/tf_static is ignored: {frame_id} is no optical frame, as its z axis points up")
        else:
            return base_from_camera @ self.frame_from_image if self.frame_from_image else base_from_camera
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
