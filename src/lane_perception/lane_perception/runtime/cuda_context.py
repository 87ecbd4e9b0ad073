"""The CUDA context that PyCUDA shares with PyTorch."""

from collections.abc import Iterator
from contextlib import contextmanager

import pycuda.driver as cuda
import torch


@contextmanager
def current(context: cuda.Context) -> Iterator[None]:
    """A context belongs to no thread until it is pushed, and PyCUDA aborts at exit if one is left pushed."""
    context.push()
    try:
        yield
    finally:
        context.pop()


def torch_context() -> cuda.Context:
    """The context that PyTorch uses, so that its tensors and our kernels share memory."""
    cuda.init()
    return cuda.Device(torch.cuda.current_device()).retain_primary_context()
