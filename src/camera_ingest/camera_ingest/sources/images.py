"""A folder of pictures or of raw 16-bit Bayer frames, in natural order. A single image is a drive of one frame."""

import re
from collections.abc import Generator
from pathlib import Path

from camera_ingest.sources.source import Capture, Source
from lanestack_core.errors import InputError
from lanestack_core.picture_file import read_image_file

_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}
_ASSUMED_RATE_HZ = 20.0
_SECONDS = re.compile(r"(?<=\d{9}\.)\d+")  # the fraction of a Unix time, which scripts write without its last zeros


class ImageSource(Source):
    refuses_any_frame = True

    @staticmethod
    def accepts(path: Path) -> bool:
        return bool(_image_files(path))

    def _read(self) -> Generator[Capture, None, None]:
        files, rig = _image_files(self.path), self._calibration.rig
        self.count = len(files)
        if rig.rate_hz is None and len(files) > 1:
            self._warn(f"no rate_hz in a rig file: assumed {_ASSUMED_RATE_HZ:g} images a second")
        first = None
        for index, file in enumerate(files):
            stamp_ns = round(index * 1e9 / (rig.rate_hz or _ASSUMED_RATE_HZ))
            frame = read_image_file(file, rig.raw.pattern, stamp_ns, self._depth, rig.raw.mono)
            size = f"{frame.width}×{frame.height}"
            if size != (first := first or size):
                raise InputError(file, f"is {size}, but {files[0].name} is {first}: a folder holds one camera's frames")
            yield Capture(frame, self._calibration.camera(frame))


def _image_files(path: Path) -> list[Path]:
    files = path.iterdir() if path.is_dir() else [path]
    images = [file for file in files if file.suffix.lower() in _SUFFIXES and not file.name.startswith(".")]
    return sorted(filter(Path.is_file, images), key=_natural_order)


def _natural_order(file: Path) -> tuple[list[str | int], str]:
    stem = _SECONDS.sub(lambda fraction: fraction[0].ljust(9, "0"), file.stem.casefold())
    parts = re.split(r"(\d+)", stem)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], file.name
