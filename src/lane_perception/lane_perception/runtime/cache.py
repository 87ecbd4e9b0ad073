"""Where files that are derived from a model are kept. The folder can be deleted at any time."""

import hashlib
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).parents[1]


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()[:20]


def model_folder(model: Path) -> Path:
    """It goes by the model's content, so a model can be moved, and one that is trained again starts afresh."""
    return user_cache_path("lanestack") / f"lanes-{digest(model.read_bytes())}"


def source_digest(*patterns: str) -> str:
    """Changes with PyTorch, the network's source, and the files under `runtime` that match."""
    patterns = ("layout.py", "network/*.py", *(f"runtime/{pattern}" for pattern in patterns))
    sources = [path.read_bytes() for pattern in patterns for path in sorted(_PACKAGE.glob(pattern))]
    return digest(version("torch").encode(), *sources)
