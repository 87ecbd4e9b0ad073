"""One camera's messages as frames, whether they travel in a ring or in the messages themselves."""

from lanestack_core.calibration import Calibration
from lanestack_core.frame_ring import RingError, RingReader, SharedFrame
from lanestack_core.ros import Message
from lanestack_core.ros.frame_refs import Announcement
from lanestack_core.ros.geometry import read_frame_id, read_time
from lanestack_core.ros.images import read_image
from lanestack_core.sample_depth import SampleDepth


class FrameReader:
    """Keeps the calibration's raw format up to date."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._ring = RingReader()
        self._depth = SampleDepth(calibration.rig.raw)

    def read(self, message: Announcement | Message) -> SharedFrame:
        """Also from an Image or a CompressedImage. Raises RingError or UnreadableImageError."""
        if not isinstance(message, Announcement):
            return SharedFrame(self._calibration.restore(read_image(message, self._depth)))
        shared = self._ring.read(message.ref)
        if shared.frame.bayer_pattern:
            if not 8 <= message.raw_bits <= 16:
                raise RingError(f"raw_bits must be from 8 to 16, found {message.raw_bits}")
            self._calibration.set_samples(message.raw_bits, message.raw_alignment)
        return shared


def stamp_of(message: Announcement | Message) -> int:
    return message.ref.stamp_ns if isinstance(message, Announcement) else read_time(message.header.stamp)


def frame_id_of(message: Announcement | Message) -> str:
    return read_frame_id(message.frame_id if isinstance(message, Announcement) else message.header.frame_id)
