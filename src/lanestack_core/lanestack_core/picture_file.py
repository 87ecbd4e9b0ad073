"""Pictures and raw frames on disk."""

from pathlib import Path

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.limits import MAX_IMAGE_BYTES
from lanestack_core.raw import picture
from lanestack_core.rig import RigRaw
from lanestack_core.ros.images import UnreadableImageError, decode_pixels, decoded_frame
from lanestack_core.sample_depth import SampleDepth


def read_picture(path: Path, raw: RigRaw | None = None) -> Array:
    """(H, W, 3) uint8 BGR, upright by the file's EXIF data. With `raw`, a raw frame is developed."""
    raw = raw or RigRaw()
    return picture(read_image_file(path, raw.pattern, depth=SampleDepth(raw), mono=raw.mono), raw.format())


def read_image_file(
    path: Path,
    bayer_pattern: str | None = None,
    stamp_ns: int = 0,
    depth: SampleDepth | None = None,
    mono: bool = False,
) -> Frame:
    """With a pattern, a single channel is read as Bayer samples. One of 16 bits needs that, or `mono`."""
    try:
        if path.stat().st_size > MAX_IMAGE_BYTES:
            raise InputError(path, f"is larger than the limit of {MAX_IMAGE_BYTES >> 20} MiB for an image")
        pixels = decode_pixels(np.fromfile(path, np.uint8))
        if pixels.ndim == 2 and pixels.itemsize == 2 and not (bayer_pattern or mono):
            raise InputError(
                path, "holds raw 16-bit samples: pass --rig with a file that gives raw.pattern or raw.mono"
            )
        return decoded_frame(stamp_ns, pixels, bayer_pattern, depth)
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except UnreadableImageError as error:
        raise InputError(path, str(error)) from error
