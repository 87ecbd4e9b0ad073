"""FFmpeg's pictures as a player shows them."""

import av
import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.frame import Frame
from lanestack_core.limits import MAX_IMAGE_PIXELS
from lanestack_core.ros.encodings import check_size
from lanestack_core.ros.images import UnreadableImageError

DECODER_OPTIONS = {"max_pixels": str(MAX_IMAGE_PIXELS)}


def to_frame(stamp_ns: int, picture: av.VideoFrame, pixel_aspect: float = 1) -> Frame:
    """`pixel_aspect` is a stored pixel's width over its height."""
    if picture.is_corrupt:
        raise UnreadableImageError("the video is damaged")
    width = round(picture.width * pixel_aspect)
    check_size(width, picture.height)
    try:
        pixels = picture.to_ndarray(format="bgr24", width=width, height=picture.height)
    except av.FFmpegError as error:
        raise UnreadableImageError(f"the video's colours cannot be converted ({error.strerror})") from error
    return Frame(stamp_ns, np.ascontiguousarray(_upright(pixels, picture)))


def _upright(pixels: Array, picture: av.VideoFrame) -> Array:
    """By the display matrix, which turns and may mirror: (x, y) is shown at (a x + c y, b x + d y)."""
    if (matrix := picture.side_data.get("DISPLAYMATRIX")) is None:
        return pixels
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(b) > abs(a):
        pixels, a, d = pixels.swapaxes(0, 1), c, b
    return pixels[:: -1 if d < 0 else 1, :: -1 if a < 0 else 1]
