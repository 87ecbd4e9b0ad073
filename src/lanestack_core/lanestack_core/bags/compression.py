"""Compressed chunks, messages and files, unpacked as far as they are whole and never beyond a limit."""

import bz2
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO

import lz4.frame

from lanestack_core.bags.storage import BagError
from lanestack_core.limits import MAX_IMAGE_BYTES

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

_OPENERS: dict[str, Callable[[BinaryIO], Any]] = {"zstd": zstd.open, "lz4": lz4.frame.open, "bz2": bz2.open}
_PIECE_BYTES = 2**20
_MAX_FILE_RATIO = 1000
_SPARE_DISK_BYTES = 2**28


def unpack(data: bytes, compression: str) -> bytes:
    if compression in ("", "none"):
        return data
    if compression not in _OPENERS:
        raise BagError(f"its compression {compression!r:.40} is none of {', '.join(_OPENERS)}")
    unpacked = BytesIO()
    for piece in _pieces(BytesIO(data), compression):
        check_size(unpacked.tell() + len(piece))
        unpacked.write(piece)
    return unpacked.getvalue()


def check_size(size: int) -> None:
    if size > MAX_IMAGE_BYTES:
        raise BagError(f"a chunk or a message is larger than the limit of {MAX_IMAGE_BYTES >> 20} MiB")


@contextmanager
def unpacked_file(path: Path) -> Iterator[Path]:
    """A temporary copy of a zstd file. Open it within the block: it then lasts until it is closed, and no longer."""
    allowed = max(path.stat().st_size * _MAX_FILE_RATIO, MAX_IMAGE_BYTES)
    room = shutil.disk_usage(tempfile.gettempdir()).free - _SPARE_DISK_BYTES
    with path.open("rb") as packed, tempfile.NamedTemporaryFile(prefix="lanestack-bag-") as copy:
        for piece in _pieces(packed, "zstd"):
            if copy.tell() > allowed:
                raise BagError(f"it unpacks to more than the limit of {_MAX_FILE_RATIO} times its size")
            if copy.tell() > room:
                raise BagError(f"{tempfile.gettempdir()} has no room to unpack it: set TMPDIR to a larger disk")
            copy.write(piece)
        copy.flush()
        yield Path(copy.name)


def _pieces(packed: BinaryIO, compression: str) -> Iterator[bytes]:
    """Ends where the stream is cut or damaged, which the reader of its content then notices."""
    with suppress(EOFError, OSError, RuntimeError, zstd.ZstdError), _OPENERS[compression](packed) as stream:
        while piece := stream.read1(_PIECE_BYTES):
            yield piece
