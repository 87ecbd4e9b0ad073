"""Why TensorRT is not used. This imports without TensorRT or PyCUDA."""


class NoEngineError(Exception):
    """No engine was ever exported for this model."""


class EngineRefusedError(Exception):
    """The engine cannot be built, or disagrees with PyTorch. The message is the reason, in one line."""
