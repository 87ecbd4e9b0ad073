"""Many clips on the device, each with a memory of its own.

A batch is the next frame of each of a few of them, drawn at random. So the network learns with the memory that a long
drive leaves, while one batch has little in common with the next. A clip is played again until a fresh one is ready.
"""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from bev_fusion.learned.layout import Size
from bev_fusion.learned.ledger import Ledger
from bev_fusion.learned.memory import Memory
from bev_fusion.learned.network.temporal import Recalled
from bev_fusion.learned.training.clip import Clip, Examples

Fresh = Callable[[int, bool], list[Clip]]  # so many clips, or none unless it is told to wait for them

_AT_ONCE = 16  # clips that are drawn together
_AMNESIA = 0.02


class Replay:
    """`plays` is how often a clip is played before it may be replaced."""

    def __init__(
        self, fresh: Fresh, size: Size, rows: int, plays: float, device: torch.device, seed: list[int]
    ) -> None:
        self.memory, self.clips_taken = Memory(size, rows, device), 0
        self._fresh, self._plays, self._device, self._dice = fresh, plays, device, np.random.default_rng(seed)
        self._ledgers = [Ledger(row) for row in range(rows)]
        self._clips: list[Clip] = []
        self._played = np.zeros(rows, int)  # frames

    def draw(self, count: int) -> tuple[Examples, Recalled, Tensor]:
        """With the slots in which `memory` is to keep what the network makes of them."""
        self._renew(count)
        frames, orders = [], []
        for row in self._dice.choice(len(self._clips), count, replace=False):
            clip, ledger = self._clips[row], self._ledgers[row]
            frame = self._played[row] % len(clip.instants)
            if frame == 0 or self._dice.random() < _AMNESIA:
                ledger.forget()
            self._played[row] += 1
            frames.append([each[frame] for each in clip.examples])
            orders.append(ledger.step(clip.instants[frame]))
        slots, *rest = (
            torch.from_numpy(np.stack(each)).to(self._device, non_blocking=True) for each in zip(*orders, strict=True)
        )
        examples = Examples(*(torch.stack(each).contiguous() for each in zip(*frames, strict=True)))
        return examples, self.memory.recall(slots, *rest), slots

    def _renew(self, least: int) -> None:
        rows = len(self._ledgers)
        while len(self._clips) < least:
            self._add(self._fresh(min(_AT_ONCE, rows - len(self._clips)), True))
        if len(self._clips) < rows:
            self._add(self._fresh(min(_AT_ONCE, rows - len(self._clips)), False))
            return
        plays, count = self._played / [len(clip.instants) for clip in self._clips], min(_AT_ONCE, rows)
        if (plays >= self._plays).sum() >= count:
            for row, clip in zip(np.argsort(-plays), self._fresh(count, False), strict=False):
                self._clips[row], self._played[row] = clip, 0
                self.clips_taken += 1

    def _add(self, clips: list[Clip]) -> None:
        self._clips += clips
        self.clips_taken += len(clips)
