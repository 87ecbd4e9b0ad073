"""Between the host and the device, through buffers that stay where they are, so that a CUDA graph can hold them."""

import torch
from torch import Tensor

from lanestack_core.arrays import Array

_HAS_EXTERNAL_EVENTS = torch.__version__ >= "2.8"  # no others can be waited for from outside a graph


class Staged:
    """An input that is written on the host, in pinned memory, and uploaded to where the graph reads it."""

    def __init__(self, like: Array, device: torch.device) -> None:
        self._host = torch.tensor(like).pin_memory() if device.type == "cuda" else torch.tensor(like)
        self.array, self.there = self._host.numpy(), self._host.to(device)

    def upload(self) -> None:
        self.there.copy_(self._host, non_blocking=True)


class Arrivals:
    """Outputs by name. The host can work on each as soon as it is there, while the GPU goes on with the next."""

    def __init__(self) -> None:
        self._buffers: dict[str, Tensor] = {}
        self._events: dict[str, torch.cuda.Event] = {}

    def send(self, name: str, output: Tensor) -> None:
        if name not in self._buffers:
            self._buffers[name] = torch.empty(output.shape, pin_memory=output.is_cuda)
            if output.is_cuda and _HAS_EXTERNAL_EVENTS:
                self._events[name] = torch.cuda.Event(external=True)  # type: ignore[no-untyped-call]
        self._buffers[name].copy_(output, non_blocking=True)
        if name in self._events:
            self._events[name].record()

    def receive(self, name: str) -> Array:
        """Without its first axis, for the caller to keep."""
        if name in self._events:
            self._events[name].synchronize()
        elif self._buffers[name].is_pinned():
            torch.cuda.current_stream().synchronize()
        return self._buffers[name][0].numpy().copy()
