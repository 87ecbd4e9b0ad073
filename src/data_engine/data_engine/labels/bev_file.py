"""A drive's labels in the BEV network's format."""

from collections.abc import Sequence

import numpy as np

from bev_fusion.learned.training.recorded.format import LabelledDrive, LabelledInstant, MappedLane, TrackedBox
from data_engine.labels.hindsight import History
from data_engine.labels.projection import Projector
from data_engine.mapping.vector_map import VectorMap
from lanestack_core.lane_graph import Lanelet

_REACH_M = 150.0  # to the corners of the largest grid


def labelled_drive(vector_map: VectorMap, projector: Projector, instants: list[LabelledInstant]) -> LabelledDrive:
    """With the lanes that are near the drive."""
    near = {
        lanelet.id: lanelet
        for instant in instants
        for lanelet in vector_map.lanelets_near(*instant.map_from_base.translation_m[:2], _REACH_M)
        if lanelet.kind == "road"
    }
    return LabelledDrive(lanes=[_lane(near[id], projector) for id in sorted(near)], instants=instants)


def tracked_boxes(histories: Sequence[History], instant: int) -> list[TrackedBox]:
    """`histories` are those that span the instant."""
    boxes = []
    for history in histories:
        step = history.instants.index(instant)
        x, y, vx, vy = history.states[step].round(3).tolist()
        boxes.append(
            TrackedBox(
                track=history.id,
                label=history.label,
                centre_m=(x, y),
                size_m=np.round(history.size_m, 2).tolist(),
                yaw=round(float(history.yaws[step]), 4),
                velocity_mps=(vx, vy),
                confidence=round(float(history.confidences[step]), 3),
                source="detector" if instant in history.detected else "track",
            )
        )
    return boxes


def _lane(lanelet: Lanelet, projector: Projector) -> MappedLane:
    return MappedLane(
        id=lanelet.id,
        left=lanelet.left.round(3).tolist(),
        right=lanelet.right.round(3).tolist(),
        successors=lanelet.successors,
        left_marking=lanelet.left_marking,
        right_marking=lanelet.right_marking,
        turn=lanelet.turn,
        confidence=round(projector.confidence_at(np.vstack([lanelet.left, lanelet.right])), 3),
    )
