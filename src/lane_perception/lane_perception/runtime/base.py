"""What every runtime does."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Literal, NamedTuple

from lane_perception.pixels import to_lanes
from lane_perception.runtime.lane_nms import KeptLanes
from lane_perception.runtime.preprocess import View
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane
from lanestack_core.raw import RawFormat

Engine = Literal["auto", "tensorrt", "cudnn"]
Found = tuple[Lane, ...] | None  # None where the network gave NaN or infinity


class Shot(NamedTuple):
    frame: Frame
    raw: RawFormat
    view: View


class Runtime(ABC):
    name: str
    warnings: Sequence[str] = ()

    @abstractmethod
    def run(self, frame: Frame, raw: RawFormat, view: View) -> KeptLanes:
        """One frame's lanes, in the network's input."""

    def detect(self, shots: Sequence[Shot]) -> list[Found]:
        """Each frame's lanes, in its own pixels."""
        kept = [self.run(*shot) for shot in shots]
        return [to_lanes(lanes, shot.view) if lanes.finite else None for lanes, shot in zip(kept, shots, strict=True)]

    @abstractmethod
    def close(self) -> None: ...
