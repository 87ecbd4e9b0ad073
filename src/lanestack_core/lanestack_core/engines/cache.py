"""Where files that are derived from a model are kept. The folder can be deleted at any time."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

from lanestack_core.atomic_file import write_atomically

_CHECKSUM_BYTES = 32


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def cache_folder(kind: str, model: Path) -> Path:
    """It goes by the model's content, so a model can be moved, and one that is trained again starts afresh."""
    return user_cache_path("lanestack") / f"{kind}-{digest(model.read_bytes())}"


def digest_of_sources(package: Path, *patterns: str) -> str:
    """Changes with PyTorch, the modules beside this one, and the files under `package` that match."""
    paths = sorted(Path(__file__).parent.glob("*.py"))
    paths += [path for pattern in patterns for path in sorted(package.glob(pattern))]
    return digest(version("torch").encode(), *(path.read_bytes() for path in paths))


def write_checked(path: Path, content: bytes) -> None:
    """The file begins with the SHA-256 of the rest."""
    write_atomically(path, hashlib.sha256(content).digest() + content)


def read_checked(path: Path) -> bytes | None:
    """None if the file is absent, unreadable or damaged."""
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if hashlib.sha256(content).digest() == checksum else None
