"""Why TensorRT is not used. This imports without TensorRT."""

from collections.abc import Iterator
from contextlib import contextmanager


class NoEngineError(Exception):
    """No engine was ever exported for this model."""


class EngineRefusedError(Exception):
    """The engine cannot be built, or disagrees with PyTorch. The message is the reason, in one line."""


@contextmanager
def importing_tensorrt() -> Iterator[None]:
    try:
        yield
    except (ImportError, OSError) as error:
        raise EngineRefusedError(f"TensorRT cannot be imported: {error}") from error
