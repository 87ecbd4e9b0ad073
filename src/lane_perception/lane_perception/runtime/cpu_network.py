"""The network on a CPU, in float32: ONNX Runtime and our kernels take turns on the same memory."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import onnxruntime

from lane_perception.layout import ANCHOR, COLUMNS, INPUT_HEIGHT, INPUT_WIDTH, PRIORS
from lane_perception.runtime.cpu_kernels.engine import Engine
from lane_perception.runtime.cpu_kernels.team import Team
from lane_perception.runtime.cpu_plan import cached_plan
from lanestack_core.arrays import Array


class CpuNetwork:
    """Fill `image`, (3, INPUT_HEIGHT, INPUT_WIDTH) BGR from 0 to 1, then `run`."""

    def __init__(self, model: Path, team: Team) -> None:
        plan = cached_plan(model)
        self._engine = Engine(plan.programs, plan.shapes, plan.shared, plan.tensors, team)
        self._priors = {name: plan.tensors[name] for name in ("anchors", "points")}
        self.image = np.zeros((3, INPUT_HEIGHT, INPUT_WIDTH), np.float32)
        self._arrays = self._engine.maps | {
            "images": self.image[None],
            "anchors": np.zeros_like(self._priors["anchors"]),
            "predictions": np.zeros((PRIORS, COLUMNS), np.float32),
        }
        self._stem = _bind(plan.tensors["stem"], self._arrays, team.size)
        self._stages = [_bind(plan.tensors[f"stage{stage}"], self._arrays, 1) for stage in range(len(plan.programs))]

    def run(self) -> Array:
        """(PRIORS, COLUMNS) predictions, which the next run overwrites."""
        for name, value in self._priors.items():
            self._arrays[name][:] = value
        self._stem()
        for stage, refine in enumerate(self._stages):
            self._engine.run(stage)
            refine()
            self._arrays["anchors"][:] = self._arrays["predictions"][:, ANCHOR]
        return self._arrays["predictions"]


def _bind(graph: Array, arrays: Mapping[str, Array], threads: int) -> Callable[[], None]:
    """A call that runs the graph from and into the arrays that have the names of its inputs and outputs."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Idle threads would otherwise spin, on cores that our kernels and the other nodes need.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
    binding = session.io_binding()
    for bind, values in ((binding.bind_input, session.get_inputs()), (binding.bind_output, session.get_outputs())):
        for value in values:
            bind(value.name, "cpu", 0, np.float32, arrays[value.name].shape, arrays[value.name].ctypes.data)
    return lambda: session.run_with_iobinding(binding)
