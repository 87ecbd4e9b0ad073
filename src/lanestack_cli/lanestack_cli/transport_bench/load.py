"""What the benchmark's two nodes agree on."""

import numpy as np
from pydantic import Field

from lanestack_core.arrays import Array
from lanestack_core.graph import Feed
from lanestack_core.ros.parameters import FrameReaderSettings

WRITER, READER = "bench_writer", "bench_reader"
WIDTH, HEIGHT, ENCODING = 1280, 960, "bayer_rggb16"
RATE_HZ = 36


class Settings(FrameReaderSettings):
    cameras: int = Field(description="They expose together")
    exposures: int = Field(description="How many of each camera are timed")
    result: str = Field(description="The JSON file to write at the end")

    def feeds(self) -> list[Feed]:
        return [Feed(f"bench{index}", self.carrier, f"bench{index}/") for index in range(self.cameras)]


def checksum(pixels: Array) -> int:
    """Reads every sample."""
    return int(pixels.sum(dtype=np.uint16))
