"""Every call into TensorRT, on the tensor API of version 10. PyTorch's CUDA context must be current."""

import logging
from collections.abc import Mapping
from typing import Any

import tensorrt as trt
import torch
from torch import Tensor

from lanestack_core.engines.errors import EngineRefusedError

Shapes = Mapping[str, tuple[int, ...]]  # of the inputs whose shapes a graph leaves open

_log = logging.getLogger(__name__)


class _Logger(trt.ILogger):  # type: ignore[misc]
    """TensorRT's own logger prints to standard output, where results go. A call that fails says why only here."""

    def __init__(self) -> None:
        trt.ILogger.__init__(self)
        self.errors: list[str] = []

    def log(self, severity: trt.ILogger.Severity, message: str) -> None:
        _log.debug("TensorRT: %s", message)
        if severity in (trt.ILogger.Severity.ERROR, trt.ILogger.Severity.INTERNAL_ERROR):
            self.errors.append(message)


_LOGGER = _Logger()  # TensorRT keeps the first one that it is given, for the life of the process


def _require(done: object, what: str) -> None:
    errors, _LOGGER.errors = _LOGGER.errors, []
    if done is None or done is False:
        reason = ": ".join([f"TensorRT {trt.__version__} cannot {what}", *errors[:1]])
        raise EngineRefusedError(" ".join(reason.split()))


def _create(kind: Any) -> Any:
    """The bindings raise TypeError where the library gives no object, as when it was built for another CUDA."""
    try:
        return kind(_LOGGER)
    except TypeError:
        _require(None, "start")


class LoadedPlan:
    """It has one shape and one context of its own, since a captured CUDA graph fixes the state of both."""

    def __init__(self, plan: bytes, open_shapes: Shapes) -> None:
        self._engine = _create(trt.Runtime).deserialize_cuda_engine(plan)  # which keeps the runtime alive
        _require(self._engine, "load the engine")
        self._context = self._engine.create_execution_context()
        _require(self._context, "create an execution context")
        for name, shape in open_shapes.items():
            _require(self._context.set_input_shape(name, shape), f"take {name} of shape {shape}")

    def allocate(self, device: torch.device) -> dict[str, Tensor]:
        """Zeros for each input and output."""
        dtypes = {trt.float32: torch.float32, trt.int32: torch.int32}
        tensors = {}
        for name in map(self._engine.get_tensor_name, range(self._engine.num_io_tensors)):
            dtype = dtypes.get(self._engine.get_tensor_dtype(name))
            _require(dtype, f"give {name} as float32 or int32")
            tensors[name] = torch.zeros(tuple(self._context.get_tensor_shape(name)), dtype=dtype, device=device)
        return tensors

    def enqueue(self, tensors: Mapping[str, Tensor], stream: int) -> None:
        """All inputs and outputs, contiguous. Call it once before capturing it: the first run finishes the set-up."""
        for name, tensor in tensors.items():
            _require(self._context.set_tensor_address(name, tensor.data_ptr()), f"take the address of {name}")
        _require(self._context.execute_async_v3(stream), "run the engine")


class PlanBuilder:
    """For the GPU at hand. Each network adds the `build` and `load` that a store asks for."""

    def __init__(self) -> None:
        self.version = str(trt.__version__)
        if int(self.version.split(".")[0]) < 10:
            raise EngineRefusedError(f"TensorRT {self.version} is too old: 10 is needed")
        major, minor = torch.cuda.get_device_capability()
        self.identity = f"{torch.cuda.get_device_name()} (sm_{major}{minor}) with TensorRT {self.version}"

    def plan(self, graph: bytes, open_shapes: Shapes) -> bytes:
        builder = _create(trt.Builder)
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, _LOGGER)  # it owns the weights, so it must outlive the build
        parsed = parser.parse(graph)
        _LOGGER.errors += [parser.get_error(number).desc() for number in range(parser.num_errors)]
        _require(parsed, "read the ONNX graph")
        config = builder.create_builder_config()
        config.clear_flag(trt.BuilderFlag.TF32)  # which would give geometry the 10 bits of float16
        if open_shapes:
            profile = builder.create_optimization_profile()
            for name, shape in open_shapes.items():
                profile.set_shape(name, shape, shape, shape)
            config.add_optimization_profile(profile)
        plan = builder.build_serialized_network(network, config)
        _require(plan, "build the engine")
        return bytes(plan)
