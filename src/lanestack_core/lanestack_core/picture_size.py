"""The size that a picture's header claims, read before a decoder sets memory aside for it."""

import re
import struct

_NETPBM = re.compile(rb"P[1-6](?:\s|#[^\n\r]*[\n\r]){1,99}(\d{1,10})(?:\s|#[^\n\r]*[\n\r]){1,99}(\d{1,10})\s")
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")  # those that have a length
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_TIFF_WIDTH, _TIFF_HEIGHT = 256, 257
_TIFF_NUMBERS = {3: "H", 4: "I", 16: "Q"}
_MAX_ITEMS = 10_000  # of segments, tags or boxes


def picture_size(data: bytes) -> tuple[int, int] | None:
    """Width and height, or None for an unknown format or a damaged header."""
    try:
        width, height = _size(data)
    except (struct.error, LookupError, ValueError, OverflowError):
        return None
    return abs(width), abs(height)


def is_cut_off_jpeg(data: bytes) -> bool:
    """A decoder may fill the missing rows with grey. A thumbnail has an end of its own, and padding may follow."""
    return data.startswith(b"\xff\xd8") and data.rfind(b"\xff\xd9") < _jpeg_frame(data)


def _size(data: bytes) -> tuple[int, ...]:
    if data.startswith(b"\xff\xd8"):
        return struct.unpack_from(">HH", data, _jpeg_frame(data) + 3)[::-1]
    if data.startswith(b"\x89PNG"):
        return struct.unpack_from(">II", data, 16)
    if data.startswith((b"II", b"MM")):
        return _tiff(data)
    if data.startswith(b"BM"):
        return struct.unpack_from("<HH" if data[14] == 12 else "<ii", data, 18)
    if data.startswith(b"GIF8"):
        return struct.unpack_from("<HH", data, 6)
    if data.startswith(b"RIFF"):
        return _webp(data)
    if data[4:8] == b"jP  ":
        return struct.unpack_from(">II", data, data.index(b"\xff\x4f\xff\x51") + 8)
    if data[4:8] == b"ftyp":  # AVIF: of its tiles, thumbnails and whole picture, the largest
        boxes = re.finditer(b"\0\0\0\x14ispe", data[: 20 * _MAX_ITEMS])
        return max(
            (struct.unpack_from(">II", data, box.end() + 4) for box in boxes), key=lambda size: size[0] * size[1]
        )
    return tuple(map(int, match.groups())) if (match := _NETPBM.match(data)) else ()


def _jpeg_frame(data: bytes) -> int:
    """Where the frame's header begins, or else the end of the data."""
    offset = 2
    for _ in range(_MAX_ITEMS):
        if not (marker := _JPEG_MARKER.search(data, offset)):
            break
        if marker[0][1] in _JPEG_FRAMES:
            return marker.end()
        offset = marker.end() + int.from_bytes(data[marker.end() : marker.end() + 2], "big")
    return len(data)


def _tiff(data: bytes) -> tuple[int, ...]:
    order = "<" if data.startswith(b"II") else ">"
    big = struct.unpack_from(f"{order}H", data, 2) == (43,)
    (offset,) = struct.unpack_from(order + ("8xQ" if big else "4xI"), data)
    (count,) = struct.unpack_from(order + ("Q" if big else "H"), data, offset)
    entry = struct.Struct(order + ("HH8x8s" if big else "HH4x4s"))
    sizes: dict[int, int] = {}
    for index in range(min(count, _MAX_ITEMS)):
        tag, kind, value = entry.unpack_from(data, offset + (8 if big else 2) + index * entry.size)
        if tag in (_TIFF_WIDTH, _TIFF_HEIGHT):
            sizes[tag] = max(sizes.get(tag, 0), *struct.unpack_from(order + _TIFF_NUMBERS[kind], value))
    return sizes[_TIFF_WIDTH], sizes[_TIFF_HEIGHT]


def _webp(data: bytes) -> tuple[int, ...]:
    if data[12:16] == b"VP8X":
        return tuple(int.from_bytes(size, "little") + 1 for size in struct.unpack_from("3s3s", data, 24))
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    return tuple(size & 0x3FFF for size in struct.unpack_from("<HH", data, 26)) if data[12:16] == b"VP8 " else ()
