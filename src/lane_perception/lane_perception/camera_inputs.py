"""All the cameras at the lane node, as batches of the newest frames that were exposed together."""

import math
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

from lane_perception.camera_input import CameraInput, Exposure
from lanestack_core.graph import Feed
from lanestack_core.grouping import StampGrouper
from lanestack_core.lanes import LaneSet
from lanestack_core.ros import Message
from lanestack_core.ros.frame_reader import stamp_of
from lanestack_core.ros.geometry import add_static_tf, read_time
from lanestack_core.ros.node import StackNode
from lanestack_core.timing import camera_counts

_SILENCE_S = 2.0
_QUICK_S = 0.025  # a batch that takes longer could be overtaken in its ring, and a copy adds little to it
_LONGEST_BATCH_S = 0.1  # the plan waits for the whole batch, and a CPU takes that long for each frame


class CameraInputs:
    """`feeds` start with the front camera's."""

    def __init__(self, node: StackNode[Any], feeds: Sequence[Feed], rig: str) -> None:
        self._node = node
        self._inputs = {feed.camera: CameraInput(node, feed, rig, self._on_frame) for feed in feeds}
        self.transforms = self._inputs[feeds[0].camera].calibration.transforms
        self._missing: list[str] = []
        self._grouper: StampGrouper[Message] = StampGrouper(self._inputs, missing_after_s=_SILENCE_S)
        self._copy = node.settings.pacing != "lockstep"  # the first batch is slow
        self._taken_s = 0.0
        self._turns = [feed.camera for feed in feeds[1:]]  # the further camera that has waited longest is first
        self._room = 1  # for so many of them in a batch
        node.subscribe("tf_static", self._on_tf_static)

    @property
    def wait_s(self) -> float:
        """Until `take` has a batch, if no more frames come."""
        deadline_s = self._grouper.deadline_s
        return math.inf if deadline_s is None else deadline_s - time.monotonic()

    def take(self) -> list[Exposure]:
        """The groups that are ready, front camera first. Pass the batch to `survivors` once it has been used."""
        self._taken_s = time.monotonic()
        if self._node.settings.pacing == "live":
            self._missing = self._grouper.missing(self._taken_s)
        ready = self._within_room(self._grouper.take_all(self._taken_s))
        return [each for name, message in ready.items() if (each := self._inputs[name].open(message, self._copy))]

    def survivors(self, batch: Sequence[Exposure], found: Sequence[LaneSet]) -> list[tuple[Exposure, LaneSet]]:
        """The results whose frames are still whole. The others are counted, and make the next batch a copy."""
        kept = []
        for exposure, lanes in zip(batch, found, strict=True):
            lanes = exposure.input.picture_check.check(exposure.shared.frame, lanes)
            if exposure.shared.intact():
                exposure.input.counts["frames"] += 1
                exposure.input.lanes = lanes
                kept.append((exposure, lanes))
            else:
                exposure.input.count_overwritten()
        took_s = max(time.monotonic() - self._taken_s, 1e-6)
        self._copy = self._node.settings.pacing != "lockstep" and (took_s > _QUICK_S or len(kept) < len(batch))
        self._room = max(1, int(len(batch) * _LONGEST_BATCH_S / took_s) - 1)
        return kept

    def problems(self) -> tuple[list[str], list[str]]:
        """Warnings and errors. A further camera's are all warnings, since the plan does without it."""
        warnings: list[str] = []
        errors: list[str] = []
        for name, each in self._inputs.items():
            if name in self._missing:
                (warnings if each.feed.prefix else errors).append(f"camera {name} is missing: {each.topic} is silent")
                continue
            own_warnings, own_errors = each.problems()
            if each.feed.prefix:
                warnings += [f"camera {name}: {problem}" for problem in own_errors + own_warnings]
            else:
                warnings, errors = own_warnings, own_errors
        return warnings, errors

    def counts(self) -> dict[str, int]:
        counts = {name: Counter(each.counts) for name, each in self._inputs.items()}
        for name, replaced in self._grouper.dropped.items():
            counts[name]["dropped"] += replaced
        return camera_counts(counts, front=next(iter(counts)))

    def _within_room(self, ready: dict[str, Message]) -> dict[str, Message]:
        """Where the machine is too slow for all, the further cameras take turns."""
        further = [name for name in self._turns if name in ready]
        for name in further[: self._room]:
            self._turns.remove(name)
            self._turns.append(name)
        for name in further[self._room :]:
            self._inputs[name].counts["dropped"] += 1
            del ready[name]
        return ready

    def _on_frame(self, name: str, message: Message) -> None:
        self._grouper.add(name, stamp_of(message), message, time.monotonic())

    def _on_tf_static(self, message: Message) -> None:
        for each in self._inputs.values():
            add_static_tf(each.calibration.transforms, message)
        if message.transforms:
            self._node.acknowledge(read_time(message.transforms[0].header.stamp))
