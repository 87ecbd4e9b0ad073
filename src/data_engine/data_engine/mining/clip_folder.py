"""The vehicle's folder of clips: what earlier runs left in it, and whether there is room for more."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from data_engine.mining.clip import Clip, Event
from lanestack_core.errors import InputError

_LEFT_FREE_BYTES = 2**29  # for the system and its logs


class ClipFolder:
    def __init__(self, path: Path, limit_mib: float) -> None:
        self.path, self._limit_mib = path, limit_mib
        try:
            path.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(path, f"cannot be written: {error.strerror}") from error

    def events(self) -> Iterator[Event]:
        """Of the clips that can be read."""
        for folder in sorted(self.path.iterdir()):
            with suppress(InputError):
                yield from Clip.load(folder).events

    def obstacle(self) -> str:
        """Why no clip should begin now, or nothing. Clips are never deleted: room returns as they are taken away."""
        try:
            free_bytes = shutil.disk_usage(self.path).free
        except OSError as error:
            return f"no clips are saved: {self.path}: {error.strerror}"
        if free_bytes < _LEFT_FREE_BYTES:
            return f"no clips are saved: the disk of {self.path} is nearly full"
        if sum(map(_size_bytes, self.path.glob("*/*"))) >= self._limit_mib * 2**20:
            return f"no clips are saved: {self.path} holds its limit of {self._limit_mib:g} MiB"
        return ""


def _size_bytes(file: Path) -> int:
    try:
        return file.stat().st_size
    except OSError:  # it has just been taken away
        return 0
