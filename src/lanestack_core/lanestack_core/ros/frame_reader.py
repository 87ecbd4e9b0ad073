"""One camera's messages as frames, whether they travel in a ring or in the messages themselves."""

from lanestack_core.calibration import Calibration
from lanestack_core.frame_ring import RingError, RingReader, SharedFrame
from lanestack_core.ros import Message
from lanestack_core.ros.frame_refs import read_frame_ref
from lanestack_core.ros.images import read_image


class FrameReader:
    """Keeps the calibration's raw format up to date."""

    def __init__(self, calibration: Calibration) -> None:
        self._calibration = calibration
        self._ring = RingReader()

    def read(self, message: Message) -> SharedFrame:
        """From a FrameRef, an Image or a CompressedImage. Raises RingError or UnreadableImageError."""
        if not hasattr(message, "ring"):
            return SharedFrame(self._calibration.restore(read_image(message)))
        shared = self._ring.read(read_frame_ref(message))
        if shared.frame.bayer_pattern:
            if not 8 <= message.raw_bits <= 16:
                raise RingError(f"raw_bits must be from 8 to 16, found {message.raw_bits}")
            self._calibration.set_samples(message.raw_bits, message.raw_alignment)
        return shared
