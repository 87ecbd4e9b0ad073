"""The files that a bag is split into. Their content says what they are, so metadata.yaml may be absent."""

import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import islice, takewhile
from pathlib import Path, PureWindowsPath

import yaml

from lanestack_core.bags import mcap, ros1, sqlite
from lanestack_core.bags.compression import ZSTD_MAGIC, unpacked_file
from lanestack_core.bags.storage import BagError, Storage
from lanestack_core.errors import InputError

_METADATA = "metadata.yaml"
_MAX_METADATA_BYTES = 2**22
_MAX_METADATA_DEPTH = 16
_MAX_PARTS = 10_000
_ROS2_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd?)?", re.IGNORECASE)
_ROS1_NAME = re.compile(r"[^.].*\.bag(\.active)?", re.IGNORECASE)
_STORAGES: dict[bytes, type[Storage]] = {
    mcap.MAGIC: mcap.McapStorage,
    ros1.MAGIC: ros1.Ros1Storage,
    sqlite.MAGIC: sqlite.SqliteStorage,
}


def is_bag(path: Path) -> bool:
    """A bag's file, its folder, or that folder's metadata.yaml. A folder of ROS 1 bags is one split recording."""
    if path.is_dir() or path.name == _METADATA:
        return bool(_files_in(path if path.is_dir() else path.parent))
    named = _ROS1_NAME.fullmatch(path.name) or _ROS2_NAME.fullmatch(path.name)
    return bool(named) or (path.is_file() and _start_of(path).startswith((mcap.MAGIC, ros1.MAGIC)))


def find_parts(path: Path, warn: Callable[[str], None]) -> list[Path]:
    """A name in the metadata only picks among the folder's own files, so it cannot lead elsewhere."""
    if path.is_file() and path.name != _METADATA:
        return [path]
    folder = path if path.is_dir() else path.parent
    found = {_unpacked_name(file.name): file for file in reversed(_files_in(folder))}  # an unpacked twin wins
    listed = {_unpacked_name(PureWindowsPath(name).name) for name in _listed(folder / _METADATA)}
    if listed & found.keys():
        for names, news in ((listed - found.keys(), "is missing"), (found.keys() - listed, f"is not in {_METADATA}")):
            if names:
                warn(f"{min(names)!r} {news}, so it is not read" + f", nor {len(names) - 1} more" * (len(names) > 1))
        found = {name: file for name, file in found.items() if name in listed}
    return sorted(found.values(), key=lambda file: (len(file.name), file.name))


@contextmanager
def open_part(path: Path, warn: Callable[[str], None]) -> Iterator[Storage]:
    try:
        with ExitStack() as opened:
            with ExitStack() as copy:
                plain = copy.enter_context(unpacked_file(path)) if _start_of(path).startswith(ZSTD_MAGIC) else path
                start = _start_of(plain)
                kind = next((kind for magic, kind in _STORAGES.items() if start.startswith(magic)), None)
                if kind is None:
                    raise BagError("it is not MCAP, SQLite or a ROS 1 bag of format 2.0" if start else "it is empty")
                storage = opened.enter_context(closing(kind(plain, lambda news: warn(f"{path.name} {news}"))))
                storage.survey()
            yield storage
    except (BagError, sqlite3.Error, UnicodeDecodeError, OSError) as error:  # SQLite's errors may quote any bytes
        raise InputError(path, f"not a readable bag: {getattr(error, 'strerror', None) or error}") from error


def _files_in(folder: Path) -> list[Path]:
    """`rosbag reindex` and `rosbag compress` leave the original as `.orig.bag`."""
    files = sorted(file for file in folder.iterdir() if ".orig." not in file.name)
    ros2_files, ros1_files = (
        [file for file in files if name.fullmatch(file.name) and file.is_file()] for name in (_ROS2_NAME, _ROS1_NAME)
    )
    return ros2_files or ros1_files


def _unpacked_name(name: str) -> str:
    return name.removesuffix(".zstd").removesuffix(".zst")


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _listed(metadata: Path) -> list[str]:
    """From the parser's events, in which no alias is expanded. Nothing, if the file is absent, cut off or damaged."""
    depth = 0
    with suppress(OSError, yaml.YAMLError):
        if not metadata.is_file() or metadata.stat().st_size > _MAX_METADATA_BYTES:
            return []
        events = yaml.parse(metadata.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        for event in events:
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_METADATA_DEPTH:
                break
            if isinstance(event, yaml.ScalarEvent) and event.value == "relative_file_paths":
                items = takewhile(lambda item: isinstance(item, yaml.ScalarEvent), islice(events, 1, _MAX_PARTS))
                return [item.value for item in items if isinstance(item, yaml.ScalarEvent)]
    return []
