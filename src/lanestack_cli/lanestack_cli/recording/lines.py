"""A text file that only ever ends with a whole line."""

from contextlib import suppress
from pathlib import Path


class Lines:
    """`error` is why no more is written, such as a full disk."""

    def __init__(self, path: Path) -> None:
        self.error: OSError | None = None
        self._file = path.open("wb", buffering=0)
        self._size = 0

    def add(self, line: str) -> None:
        if self.error:
            return
        left = data = line.encode()
        try:
            while left:
                left = left[self._file.write(left) :]
            self._size += len(data)
        except OSError as error:
            self.error = error
            with suppress(OSError):
                self._file.truncate(self._size)

    def close(self) -> None:
        self._file.close()
