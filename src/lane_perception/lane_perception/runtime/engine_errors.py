"""Why TensorRT is not used. This imports without TensorRT or PyCUDA."""

from lanestack_core.engines.errors import EngineRefusedError, NoEngineError

__all__ = ["EngineRefusedError", "NoEngineError"]
