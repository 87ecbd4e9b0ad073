"""The benchmark's cameras."""

import json
import time
from itertools import cycle
from pathlib import Path

import numpy as np

from camera_ingest.outputs import CameraOutputs
from lanestack_cli.transport_bench.load import ENCODING, HEIGHT, RATE_HZ, WIDTH, WRITER, Settings, checksum
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import DEFAULT_SLOTS
from lanestack_core.raw import RawFormat
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.node import StackNode, run_node
from lanestack_core.transform_tree import optical_frame

_PERIOD_NS = 10**9 // RATE_HZ
_DRIVER_BUFFERS = 3  # no divisor of a ring's slots, so that a slot's next frame has another checksum
_LINGER_S = 0.3


class Writer(StackNode[Settings]):
    """A frame is stamped as it is handed to the transport. As with a driver, exposures too long overdue are lost.

    The result has a row for each frame: its stamp, when it was exposed, and its checksum.
    """

    def __init__(self) -> None:
        super().__init__(WRITER, Settings)
        self._feeds = self.settings.feeds()
        self._outputs = [CameraOutputs(self, feed, DEFAULT_SLOTS) for feed in self._feeds]
        shape = (_DRIVER_BUFFERS, len(self._feeds), HEIGHT, WIDTH)
        buffers = np.random.default_rng(0).integers(0, 4096, shape, np.uint16)
        self._buffers = cycle([[(pixels, checksum(pixels)) for pixels in exposure] for exposure in buffers])

    def run(self) -> None:
        while not all(outputs.is_watched(self.settings.carrier) for outputs in self._outputs):
            self.spin_once()
        self._expose(time.time_ns(), RATE_HZ)  # warms up
        cpu_s = time.process_time()
        rows = self._expose(time.time_ns() + _PERIOD_NS, self.settings.exposures)
        result = {"rows": rows, "cpu_s": time.process_time() - cpu_s}
        Path(self.settings.result).write_text(json.dumps(result), encoding="utf-8")
        time.sleep(_LINGER_S)

    def _expose(self, start_ns: int, count: int) -> list[tuple[int, int, int]]:
        rows, raw = [], RawFormat()
        for exposed_ns in range(start_ns, start_ns + count * _PERIOD_NS, _PERIOD_NS):
            self.spin_once(0)
            time.sleep(max(exposed_ns - time.time_ns(), 0) * 1e-9)
            if time.time_ns() - exposed_ns > _DRIVER_BUFFERS * _PERIOD_NS:
                continue
            for feed, outputs, (pixels, total) in zip(self._feeds, self._outputs, next(self._buffers), strict=True):
                frame = Frame(time.time_ns(), pixels, ENCODING)
                if self.settings.ring:
                    outputs.share(frame, raw, exposed_ns)
                else:
                    self.publish(feed.prefix + "image", image_fields(frame, optical_frame(feed.camera)))
                rows.append((frame.stamp_ns, exposed_ns, total))
        return rows


def main() -> None:
    run_node(Writer)
