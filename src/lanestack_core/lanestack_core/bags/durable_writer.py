"""rosbags' writer, made to leave a valid bag behind after each `commit`, and to use constant memory.

MCAP lets a file go without its summary, so every chunk is followed by a short ending that the next one overwrites.
"""

import json
import os
import struct
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Final

from rosbags.interfaces import Connection, ConnectionExtRosbag2
from rosbags.rosbag2 import CompressionMode, StoragePlugin, Writer
from rosbags.rosbag2.metadata import dump_qos_v8
from rosbags.rosbag2.storage_mcap import McapWriter

_VERSION: Final = 8  # from version 9, QoS is written in words that Humble cannot read
_DATA_END, _FOOTER = 0x0F, 0x02
_ENDING = struct.pack("<BQI", _DATA_END, 4, 0) + struct.pack("<BQQQI", _FOOTER, 20, 0, 0, 0) + b"\x89MCAP0\r\n"
_METADATA_PERIOD_S = 0.5


class _Index:
    """The chunks' index records, which wait on the disk until the bag is closed."""

    def __init__(self, folder: Path) -> None:
        self.file = TemporaryFile(dir=folder)  # noqa: SIM115 (closed with the bag)
        self._count = 0

    def append(self, record: BytesIO) -> None:
        self.file.write(record.tell().to_bytes(4, "little") + record.getvalue())
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[BytesIO]:
        self.file.seek(0)
        for _ in range(self._count):
            record = BytesIO()
            record.write(self.file.read(int.from_bytes(self.file.read(4), "little")))
            yield record


class _Storage(McapWriter):
    def __init__(self, path: Path, compression: CompressionMode) -> None:
        super().__init__(path, compression)
        self.chunks: Any = _Index(path)
        self._whole = self.bio.tell()

    def close_chunk(self) -> None:
        super().close_chunk()
        end = self.bio.tell()
        self.bio.write(_ENDING)
        self.bio.flush()
        self._whole = self.bio.seek(end)

    def close(self, version: int, metadata: str) -> None:
        super().close(version, metadata)
        self.chunks.file.close()

    def abort(self) -> None:
        """Ends the file after its last whole chunk, where an ending has had room before."""
        for file in (self.bio, self.chunks.file):
            with suppress(OSError):
                file.close()
        with suppress(OSError), self.path.open("r+b", buffering=0) as cut:
            cut.truncate(self._whole + len(_ENDING))
            os.pwrite(cut.fileno(), _ENDING, self._whole)


class DurableWriter(Writer):
    STORAGE_PLUGINS = {StoragePlugin.MCAP: _Storage}  # noqa: RUF012

    def __init__(self, path: Path) -> None:
        super().__init__(path, version=_VERSION, storage_plugin=StoragePlugin.MCAP)
        self._topics: list[dict[str, str]] = []
        self._described_s = 0.0

    def write(self, connection: Connection, timestamp: int, data: bytes | memoryview) -> None:
        with self._aborting():
            super().write(connection, timestamp, data)

    def close(self) -> None:
        if self.storage:
            with self._aborting():
                super().close()

    def commit(self) -> None:
        """What has been written so far outlasts the process. The counts in metadata.yaml may lag by half a second."""
        assert isinstance(self.storage, _Storage)
        if self.storage.chunk.bio.tell():
            with self._aborting():
                self.storage.close_chunk()
        if len(self._topics) < len(self.connections) or time.monotonic() - self._described_s > _METADATA_PERIOD_S:
            self._topics += map(_topic, self.connections[len(self._topics) :])
            self._described_s, scratch = time.monotonic(), self.metapath.with_suffix(".yaml.tmp")
            information = {"rosbag2_bagfile_information": self._information(self.storage.path.name)}
            scratch.write_text(json.dumps(information, indent=1), encoding="utf-8")  # JSON is YAML, and far quicker
            scratch.replace(self.metapath)

    @contextmanager
    def _aborting(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            self.abort()
            raise

    def _information(self, file: str) -> dict[str, Any]:
        span = {
            "starting_time": {"nanoseconds_since_epoch": self.min_timestamp},
            "duration": {"nanoseconds": max(self.max_timestamp - self.min_timestamp, 0)},
            "message_count": sum(self.counts.values()),
        }
        return {
            "version": _VERSION,
            "storage_identifier": "mcap",
            **span,
            "topics_with_message_count": [
                {"topic_metadata": topic, "message_count": self.counts[each.id]}
                for topic, each in zip(self._topics, self.connections, strict=True)
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [file],
            "files": [{"path": file, **span}],
            "custom_data": self.custom_data,
            "ros_distro": "rosbags",
        }


def _topic(connection: Connection) -> dict[str, Any]:
    assert isinstance(connection.ext, ConnectionExtRosbag2)
    return {
        "name": connection.topic,
        "type": connection.msgtype,
        "serialization_format": connection.ext.serialization_format,
        "offered_qos_profiles": dump_qos_v8(connection.ext.offered_qos_profiles),
        "type_description_hash": connection.digest,
    }
