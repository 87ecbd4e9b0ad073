"""A recorded drive once or over and over, from any frame on."""

from collections.abc import Generator
from itertools import islice

from camera_ingest.sources.source import Capture, Source


def replay(source: Source, limit: int = 0, loop: bool = False, skip: int = 0) -> Generator[Capture, None, None]:
    """Stamps go back with each lap, as with `ros2 bag play --loop`. `limit` and `skip` count over all laps."""
    laps = _laps(source) if loop else source.captures(limit)
    try:
        yield from islice(laps, skip, limit or None)
    finally:
        laps.close()


def _laps(source: Source) -> Generator[Capture, None, None]:
    while True:
        yield from source.captures()
