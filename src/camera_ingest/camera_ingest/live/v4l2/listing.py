"""The cameras that are plugged in."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from camera_ingest.live.v4l2.choice import choose_mode
from camera_ingest.live.v4l2.device import Device, NoCameraError, explained
from camera_ingest.live.v4l2.modes import describe, offered_modes
from lanestack_core.errors import InputError
from lanestack_core.rig import RigCamera


@dataclass(frozen=True)
class CameraListing:
    """`formats` read like `RG12 1280×960 at 36 Hz`. `problem` is why the camera cannot be used, if it cannot."""

    path: str
    name: str = ""
    formats: tuple[str, ...] = ()
    problem: str = ""


def list_cameras(folder: Path = Path("/dev")) -> list[CameraListing]:
    """Leaves out metadata nodes and codecs. It changes nothing, and so cannot tell whether a camera is in use."""
    paths = sorted(folder.glob("video[0-9]*"), key=lambda path: (len(path.name), path.name))
    return [listing for path in paths if (listing := _listing(str(path)))]


def _listing(path: str) -> CameraListing | None:
    name = ""
    try:
        with closing(Device(path)) as device:
            name, modes = device.name, offered_modes(device)
        choose_mode(RigCamera().model_copy(update={"source": path}), modes, "")
    except NoCameraError:
        return None
    except InputError as error:
        return CameraListing(path, name, problem=error.cause)
    except OSError as error:
        return CameraListing(path, name, problem=explained(path, error).cause)
    return CameraListing(path, name, tuple(describe(modes)))
