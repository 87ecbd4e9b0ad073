"""What input is refused beyond, so that a damaged or hostile file cannot take the machine's memory."""

MAX_IMAGE_SIDE = 16384
MAX_IMAGE_PIXELS = 2**26
MAX_IMAGE_BYTES = 2**28  # of a picture's file, an image message, or a bag's chunk once it is unpacked
MAX_MESSAGE_BYTES = 2**22  # of the other messages that are read from a bag
MAX_STAMP_NS = 2**31 * 10**9  # a ROS 2 message holds the seconds in 32 bits, with a sign
MAX_TOPICS = 10_000
MAX_CAMERAS = 32
MAX_MODEL_BYTES = 2**31  # also of a checkpoint once it is unpacked
MAX_XML_BYTES = 100 * 2**20
MAX_XML_ITEMS = 5_000_000  # elements and attributes
MAX_XML_DEPTH = 64


def excess_size(width: int, height: int) -> str:
    """Why an image of this size is refused, or nothing."""
    if max(width, height) <= MAX_IMAGE_SIDE and width * height <= MAX_IMAGE_PIXELS:
        return ""
    return f"{width}×{height} is beyond the limit of {MAX_IMAGE_SIDE} pixels a side and {MAX_IMAGE_PIXELS:,} in all"
