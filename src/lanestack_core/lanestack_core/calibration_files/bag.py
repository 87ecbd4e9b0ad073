"""A bag's own calibration: the first message of each `camera_info` topic, and the mounts on `/tf_static`."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from lanestack_core.bags import BagFile, is_bag
from lanestack_core.calibration import Calibration
from lanestack_core.calibration_files.values import Cameras, ros_name, under
from lanestack_core.errors import InputError
from lanestack_core.intrinsics import is_rectified
from lanestack_core.limits import MAX_CAMERAS
from lanestack_core.rig import RigLens, RigMount
from lanestack_core.ros import Message
from lanestack_core.ros.camera_info import read_camera_info, use_camera_info
from lanestack_core.ros.geometry import add_static_tf, read_frame_id
from lanestack_core.transform_tree import TransformTree

_MAX_LISTED = 20


def read(path: Path, notes: list[str]) -> Cameras:
    if path.is_dir() and not is_bag(path):
        raise InputError(path, "is a folder that holds no bag: name the calibration file in it")
    with ExitStack() as files:
        bag, tree = BagFile(path, files), TransformTree()
        infos, images = _topics(bag, "CameraInfo"), _topics(bag, "Image") + _topics(bag, "CompressedImage")
        if not infos:
            held = ", ".join(sorted(bag.types)[:_MAX_LISTED]) + ", ..." * (len(bag.types) > _MAX_LISTED)
            raise InputError(path, f"has no camera_info; it holds {held or 'no message'}")
        if len(infos) > MAX_CAMERAS:
            raise InputError(path, f"has more than {MAX_CAMERAS} cameras")
        static = [name for name in _topics(bag, "TFMessage") if name.endswith("tf_static")]
        for _, _, message in bag.messages(static):
            add_static_tf(tree, message)
        folders = {info: info.rpartition("/")[0] for info in infos}
        short = [ros_name(folder.rpartition("/")[2]) for folder in folders.values()]
        cameras = []
        for name, (info, folder) in zip(short, folders.items(), strict=True):
            beside = [each for each in images if folder in (_plain(each), _plain(each).rpartition("/")[0])]
            image = min(beside, key=is_rectified, default="")
            if message := bag.first(info):
                with under(info):
                    camera = _camera(message, image, tree, str(path), notes)
                cameras.append({"name": name if short.count(name) == 1 else ros_name(info), **camera})
        notes += bag.warnings
    return cameras


def _topics(bag: BagFile, kind: str) -> list[str]:
    return sorted(name for name, type_name in bag.types.items() if type_name.endswith(f"/{kind}"))


def _plain(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed")


def _camera(message: Message, image: str, tree: TransformTree, source: str, notes: list[str]) -> dict[str, Any]:
    calibration = Calibration(source, "")
    calibration.image_topic, calibration.transforms = image, tree
    use_camera_info(calibration, message, source)
    lens, mount = calibration.published_lens, calibration.published_mount(read_frame_id(message.header.frame_id))
    notes += calibration.warnings
    camera: dict[str, Any] = {"source": image and f"/{image.lstrip('/')}", "mount": mount and RigMount.of(mount)}
    if lens is None:
        notes.append(f"the camera_info of {image or message.header.frame_id} has an all-zero K: it is not calibrated")
        return camera
    camera["lens"] = RigLens(**vars(lens))
    with suppress(InputError, ValueError):  # those who use only raw images often leave a placeholder in P
        if (rectified := read_camera_info(message, source, "image_rect")) and rectified != lens:
            camera["rectified"] = RigLens(**vars(rectified))
    return camera
