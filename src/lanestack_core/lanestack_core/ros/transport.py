"""The environment that gets camera frames through Fast DDS, whose defaults lose most of them."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

SEGMENT_BYTES = 128 * 2**20  # of /dev/shm for each node, as the profiles have it

_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_SHARED_MEMORY = Path("/dev/shm")
_SEGMENT_LOCKS = f"fastrtps_{'[0-9a-f]' * 16}_el"


def transport_environment() -> dict[str, str]:
    """The variables to add before a node starts. Those that the user has set are left out."""
    one_host = os.environ.get("ROS_LOCALHOST_ONLY") == "1" or os.environ.get("ROS_AUTOMATIC_DISCOVERY_RANGE") in (
        "LOCALHOST",
        "OFF",
    )
    wanted = {
        _PROFILE: str(Path(__file__).with_name("shm.xml" if one_host else "shm_and_udp.xml")),
        # Without these, glibc maps and unmaps fresh pages for every frame.
        "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
        "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
    }
    return {name: value for name, value in wanted.items() if name not in os.environ}


def dead_segments() -> list[Path]:
    """The files that killed nodes have left. Fast DDS holds a lock beside each segment while its owner lives."""
    dead = []
    for lock in _SHARED_MEMORY.glob(_SEGMENT_LOCKS):
        with suppress(OSError), lock.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            dead += [lock.with_name(lock.name.removesuffix("_el")), lock]
    return dead


def segment_sweeper() -> Callable[[], None]:
    """Gives a function that removes the segments of the nodes that have been killed since now."""
    earlier = set(dead_segments())

    def sweep() -> None:
        for file in set(dead_segments()) - earlier:
            with suppress(OSError):
                file.unlink()

    return sweep


@contextmanager
def freeing_dead_segments() -> Iterator[Callable[[], None]]:
    """Sweeps afterwards, and whenever the function that it gives is called."""
    sweep = segment_sweeper()
    try:
        yield sweep
    finally:
        sweep()
