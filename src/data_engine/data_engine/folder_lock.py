"""One command at a time in a folder that outlasts it."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lanestack_core.errors import InputError


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Makes the folder if need be, and removes it again if it stays empty. The lock goes with the process."""
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = (file := folder / ".lock").open("w")
    except OSError as error:
        raise InputError(folder, f"cannot be written: {error.strerror}") from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(folder, "another command is writing there") from error
        try:
            yield
        finally:
            if created and list(folder.iterdir()) == [file]:
                file.unlink()
                with suppress(OSError):  # another command has written above it
                    for path in created:
                        path.rmdir()
