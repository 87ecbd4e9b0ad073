"""The `timing` of `summary.json`, from the flat figures that nodes report."""

from collections.abc import Mapping
from typing import Any

from lanestack_core.graph import CAMERA, DETECTOR, FUSION, LANES, PLANNER, SIMULATOR
from lanestack_core.timing import EXPOSURE_TO_TRAJECTORY

_NODES = CAMERA, SIMULATOR, LANES, DETECTOR, FUSION, PLANNER


def timing_summary(figures: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    nodes: dict[str, dict[str, Any]] = {node: {} for node in _NODES if figures.get(node)}
    since_exposure = {}
    for node, own in nodes.items():
        for key, value in figures[node].items():
            camera, _, count = key.rpartition("/")
            if camera:
                own.setdefault("cameras", {}).setdefault(camera, {})[count] = value
            elif key.startswith(EXPOSURE_TO_TRAJECTORY):
                since_exposure[key.removeprefix(f"{EXPOSURE_TO_TRAJECTORY}_")] = value
            elif key != "recent_rate_hz":
                own[key] = value
    return {EXPOSURE_TO_TRAJECTORY: since_exposure or None, "nodes": nodes}
