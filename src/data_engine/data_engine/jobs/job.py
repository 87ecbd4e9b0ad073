"""One drive's work. Its folder is either whole, with a receipt in it, or absent."""

import hashlib
import json
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from lanestack_core.errors import InputError

RECEIPT = "job.json"
_BLOCK_BYTES = 1 << 20

# It gets the drive and an empty folder to fill, and returns a summary that JSON can hold.
Work = Callable[[Path, Path], Mapping[str, Any]]


class Receipt(BaseModel):
    format_version: Literal[1] = 1
    drive: str
    fingerprint: str
    summary: dict[str, Any]
    cpu_s: float
    peak_memory_mib: float


@dataclass(frozen=True)
class Outcome:
    """With an `error`, the drive was skipped. It is `resumed` if an earlier run did the work.

    `peak_memory_mib` is the most that its process had held by the end of this drive.
    """

    drive: Path
    folder: Path
    summary: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""
    resumed: bool = False
    cpu_s: float = 0.0
    peak_memory_mib: float = 0.0


@dataclass(frozen=True)
class Job:
    drive: Path
    folder: Path
    fingerprint: str

    @classmethod
    def of(cls, drive: Path, out: Path, settings: str) -> "Job":
        """The fingerprint changes with the settings, and with the sizes and times of the drive's files."""
        drive = drive.resolve()
        files = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in _files(drive)]
        return cls(drive, out.resolve() / job_name(drive), _hash(json.dumps([settings, files]).encode()))

    def receipt(self) -> Receipt | None:
        """That of this very work, if it has been done."""
        try:
            receipt = Receipt.model_validate_json((self.folder / RECEIPT).read_bytes())
        except (OSError, ValidationError):
            return None
        return receipt if receipt.fingerprint == self.fingerprint else None

    def outcome(self, error: str = "", resumed: bool = False) -> Outcome:
        if receipt := self.receipt():
            return Outcome(
                self.drive, self.folder, receipt.summary, "", resumed, receipt.cpu_s, receipt.peak_memory_mib
            )
        unshared = f"{self.drive}: its results are not in {self.folder}, which every node must share"
        return Outcome(self.drive, self.folder, error=error or unshared)


def carry_out(job: Job, work: Work) -> str:
    """Returns why the drive was skipped, or nothing. It may be called again after its process was killed."""
    try:
        if not job.receipt():
            _fill(job, work)
    except InputError as error:
        return str(error) if str(job.drive) in error.source else f"{job.drive}: {error}"
    except Exception as error:  # one drive in a thousand must not end the job
        return str(InputError(job.drive, f"{type(error).__name__}: {error}"))
    return ""


def job_name(drive: Path) -> str:
    """Its folder's. The hash of the path tells drives of one name apart, such as the `drive` of every recording."""
    drive = drive.resolve()
    stem = drive.parent.name if drive.name == "drive" else drive.name if drive.is_dir() else drive.stem
    return f"{re.sub(r'[^A-Za-z0-9_-]+', '_', stem)[:60]}-{_hash(os.fsencode(drive))[:8]}"


def digest(path: Path) -> str:
    """Of the content of a file, or of a folder's files: for the `settings` of work that depends on a model or a map."""
    hashed = hashlib.sha256()
    for file in _files(path):
        with file.open("rb") as stream:
            while block := stream.read(_BLOCK_BYTES):
                hashed.update(block)
    return hashed.hexdigest()


def _fill(job: Job, work: Work) -> None:
    prefix = f".incomplete-{job.folder.name}-"
    for abandoned in job.folder.parent.glob(f"{prefix}*"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with tempfile.TemporaryDirectory(prefix=prefix, dir=job.folder.parent) as scratch:
        staging, started_s = Path(scratch) / job.folder.name, time.process_time()
        staging.mkdir()
        summary = dict(work(job.drive, staging))
        receipt = Receipt(
            drive=os.fsencode(job.drive).decode(errors="replace"),
            fingerprint=job.fingerprint,
            summary=summary,
            cpu_s=round(time.process_time() - started_s, 3),
            peak_memory_mib=peak_memory_mib(),
        )
        (staging / RECEIPT).write_text(receipt.model_dump_json(), encoding="utf-8")
        if job.folder.exists():
            job.folder.rename(Path(scratch) / "replaced")
        staging.rename(job.folder)


def _files(path: Path) -> list[Path]:
    return [each for each in (sorted(path.rglob("*")) if path.is_dir() else [path]) if each.is_file()]


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def peak_memory_mib() -> float:
    """Not `getrusage`'s, which a process inherits from its parent."""
    return round(int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024, 1)
