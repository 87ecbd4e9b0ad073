"""A lane model's place in the cache."""

from pathlib import Path

from lanestack_core.engines.cache import cache_folder, digest, digest_of_sources

__all__ = ["digest", "model_folder", "source_digest"]

_PACKAGE = Path(__file__).parents[1]


def model_folder(model: Path) -> Path:
    return cache_folder("lanes", model)


def source_digest(*patterns: str) -> str:
    """Changes with PyTorch, the network's source, and the files under `runtime` that match."""
    return digest_of_sources(_PACKAGE, "layout.py", "network/*.py", *(f"runtime/{pattern}" for pattern in patterns))
