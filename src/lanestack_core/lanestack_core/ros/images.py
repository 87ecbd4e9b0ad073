"""Frames as `sensor_msgs/Image` and `CompressedImage`. 16-bit Bayer stays raw; all else becomes `bgr8`."""

import cv2
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import BAYER_PATTERNS, Frame
from lanestack_core.picture_size import is_cut_off_jpeg, picture_size
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.encodings import UnreadableImageError as UnreadableImageError
from lanestack_core.ros.encodings import check_size, to_frame, unpack_image
from lanestack_core.ros.geometry import header_fields, read_time
from lanestack_core.sample_depth import SampleDepth

_JPEG_QUALITY = 95


def image_fields(frame: Frame, frame_id: str) -> Fields:
    rows = np.ascontiguousarray(frame.pixels).reshape(frame.height, -1).view(np.uint8)
    return {
        "header": header_fields(frame.stamp_ns, frame_id),
        "height": frame.height,
        "width": frame.width,
        "encoding": frame.encoding,
        "step": rows.shape[1],
        "data": rows.reshape(-1),
    }


def jpeg_fields(frame: Frame, frame_id: str) -> Fields:
    _, data = cv2.imencode(".jpg", frame.pixels, [cv2.IMWRITE_JPEG_QUALITY, _JPEG_QUALITY])
    return {"header": header_fields(frame.stamp_ns, frame_id), "format": "bgr8; jpeg compressed bgr8", "data": data}


def read_image(message: Message, depth: SampleDepth | None = None) -> Frame:
    """From an Image or a CompressedImage. Give the same `depth` for all of one camera's."""
    stamp_ns = read_time(message.header.stamp)
    if not hasattr(message, "format"):
        return to_frame(stamp_ns, *unpack_image(message), depth)
    original, _, codec = message.format.lower().partition(";")
    if "compresseddepth" in codec:
        raise UnreadableImageError("the image is of depth, and no picture")
    if original in ("h264", "h265", "hevc"):
        raise UnreadableImageError(f"the format is {original}, which is read from bags only")
    # A calibration is of the sensor's rows, however the camera says that it is held.
    pixels = decode_pixels(np.frombuffer(message.data, np.uint8), upright=False)
    if pixels.ndim == 3 and "compressed rgb" in codec:  # the encoder was given red where it takes blue to be
        pixels = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    pattern = next((each for each in BAYER_PATTERNS if original.startswith(f"bayer_{each}")), None)
    return decoded_frame(stamp_ns, pixels, pattern, depth)


def decode_pixels(data: Array, upright: bool = True) -> Array:
    """A picture file's bytes as (H, W) or BGR (H, W, 3), at their own depth. `upright` follows its EXIF data."""
    content = data.tobytes()
    if (size := picture_size(content)) is None:
        raise UnreadableImageError("the image is damaged, or of an unknown format")
    check_size(*size)
    if is_cut_off_jpeg(content):
        raise UnreadableImageError("the image is damaged: the JPEG is cut off")
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | (0 if upright else cv2.IMREAD_IGNORE_ORIENTATION)
    try:
        pixels = cv2.imdecode(data, flags)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise UnreadableImageError("the image is damaged, or not of 8 or 16 bits")
    return pixels


def decoded_frame(stamp_ns: int, pixels: Array, bayer_pattern: str | None, depth: SampleDepth | None = None) -> Frame:
    """A single channel is grey unless it has a pattern."""
    check_size(pixels.shape[1], pixels.shape[0])
    colours = "bgr" if pixels.ndim == 3 else f"bayer_{bayer_pattern}" if bayer_pattern else "mono"
    return to_frame(stamp_ns, pixels, f"{colours}{8 * pixels.itemsize}", depth)
