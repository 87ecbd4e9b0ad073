"""The benchmark's reader, which adds up all the samples of each frame."""

import json
import time
from functools import partial
from pathlib import Path

from lanestack_cli.transport_bench.load import READER, Settings, checksum
from lanestack_core.frame_ring import RingReader, SharedFrame
from lanestack_core.ros import Message
from lanestack_core.ros.images import read_image
from lanestack_core.ros.node import StackNode, run_node


class Reader(StackNode[Settings]):
    """Its result has a row for each whole frame: its stamp, when it was read, its checksum, the CPU time so far."""

    def __init__(self) -> None:
        super().__init__(READER, Settings)
        self._rows: list[tuple[int, int, int, float]] = []
        for feed in self.settings.feeds():
            self.subscribe(feed.prefix + feed.carrier, partial(self._on_frame, RingReader()))

    def _on_frame(self, ring: RingReader, message: Message) -> None:
        shared = ring.read(message.ref) if self.settings.ring else SharedFrame(read_image(message))
        total = checksum(shared.frame.pixels)
        if shared.intact():
            self._rows.append((shared.frame.stamp_ns, time.time_ns(), total, time.process_time()))

    def close(self) -> None:
        Path(self.settings.result).write_text(json.dumps(self._rows), encoding="utf-8")
        super().close()


def main() -> None:
    run_node(Reader)
