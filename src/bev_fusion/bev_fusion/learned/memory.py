"""The feature queue and the recurrent map of one or more drives, on a device. A `Ledger` says which slots to use."""

import torch
from torch import Tensor

from bev_fusion.learned.layout import Size
from bev_fusion.learned.ledger import MAP_SLOTS, QUEUE_SLOTS, TAPS
from bev_fusion.learned.network.temporal import Recalled


class Memory:
    def __init__(self, size: Size, rows: int, device: torch.device) -> None:
        dtype = torch.bfloat16 if device.type == "cuda" else torch.float32
        self._queue = torch.zeros(rows * QUEUE_SLOTS, size.unit, size.cells, size.cells, dtype=dtype, device=device)
        self._maps = torch.zeros(rows * MAP_SLOTS, 3 * size.unit, size.cells, size.cells, dtype=dtype, device=device)

    def recall(self, slots: Tensor, then_from_now: Tensor, facts: Tensor) -> Recalled:
        """The arguments are those of an `Order`, with a row for each drive."""
        queue = self._queue.index_select(0, slots[:, :TAPS].flatten()).unflatten(0, (-1, TAPS))  # type: ignore[no-untyped-call]
        return Recalled(queue, self._maps.index_select(0, slots[:, -2]), then_from_now, facts)

    def keep(self, slots: Tensor, pushed: Tensor, new_map: Tensor) -> None:
        """One NaN would stay for ever."""
        pushed, new_map = (each.detach().nan_to_num(0, 0, 0).to(self._queue.dtype) for each in (pushed, new_map))
        self._queue.index_copy_(0, slots[:, TAPS], pushed)
        self._queue.index_copy_(0, slots[:, TAPS + 1], pushed)
        self._maps.index_copy_(0, slots[:, -1], new_map)
