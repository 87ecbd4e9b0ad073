"""A network, divided between ONNX Runtime and our kernels. Loading a plan needs no PyTorch."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from lane_perception.runtime.cache import model_folder, source_digest
from lane_perception.runtime.cpu_kernels.layers import Layer, Shape
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically

_OUTLINE = TypeAdapter(tuple[list[list[Layer]], dict[str, Shape], list[str]])


@dataclass
class Plan:
    """A program for each stage of the head, the first of which starts with the backbone and the pyramid.

    Besides the layers' weights, `tensors` has the first `anchors` and `points`, and as bytes the ONNX graphs `stem` and
    `stage<N>`. Those graphs' inputs and outputs that are `shared` are the engine's maps of the same names.
    """

    programs: list[list[Layer]] = field(default_factory=list)
    shapes: dict[str, Shape] = field(default_factory=dict)
    shared: list[str] = field(default_factory=list)
    tensors: dict[str, Array] = field(default_factory=dict)


def plan_path(model: Path) -> Path:
    sources = ("cpu_plan*.py", "cpu_kernels/layers.py", "cpu_kernels/task.py", "onnx_export.py", "half_precision.py")
    return model_folder(model) / f"cpu-{source_digest(*sources)}.safetensors"


def cached_plan(model: Path) -> Plan:
    path = plan_path(model)
    try:
        tensors = load_file(path)
    except (OSError, SafetensorError):
        from lane_perception.runtime.cpu_planner import make_plan  # PyTorch takes seconds to import

        plan = make_plan(model)
        outline = _OUTLINE.dump_json((plan.programs, plan.shapes, plan.shared))
        write_atomically(path, save(plan.tensors | {"outline": np.frombuffer(outline, np.uint8)}))
        return plan
    return Plan(*_OUTLINE.validate_json(tensors.pop("outline").tobytes()), tensors)
