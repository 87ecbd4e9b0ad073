"""Every call into TensorRT, on the tensor API of version 10. PyTorch's CUDA context must be current."""

import logging
from typing import Any

import tensorrt as trt
import torch
from torch import Tensor

from lane_perception.layout import COLUMNS, INPUT_HEIGHT, INPUT_WIDTH, PRIORS
from lane_perception.runtime.engine_errors import EngineRefusedError
from lanestack_core.arrays import Array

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


def _shape(batch: int) -> tuple[int, ...]:
    return batch, 3, INPUT_HEIGHT, INPUT_WIDTH


class TensorRtEngine:
    """It has one shape and one context of its own, since a captured CUDA graph fixes the state of both."""

    def __init__(self, plan: bytes, batch: int) -> None:
        engine = _create(trt.Runtime).deserialize_cuda_engine(plan)
        _require(engine, "load the engine")
        self._context = engine.create_execution_context()  # which keeps the engine and the runtime alive
        _require(self._context, "create an execution context")
        _require(self._context.set_input_shape("images", _shape(batch)), f"take batches of {batch}")

    def enqueue(self, images: Tensor, predictions: Tensor, stream: int) -> None:
        for name, tensor in (("images", images), ("predictions", predictions)):
            _require(self._context.set_tensor_address(name, tensor.data_ptr()), f"take the address of {name}")
        _require(self._context.execute_async_v3(stream), "run the engine")

    def infer(self, images: Array) -> Array:
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        with torch.cuda.stream(stream):
            uploaded = torch.from_numpy(images).cuda()
            predictions = torch.full((len(images), PRIORS, COLUMNS), torch.nan, device="cuda")
            self.enqueue(uploaded, predictions, stream.cuda_stream)
            return predictions.cpu().numpy()


class TensorRtBuilder:
    load = TensorRtEngine

    def __init__(self) -> None:
        self.version = str(trt.__version__)
        if int(self.version.split(".")[0]) < 10:
            raise EngineRefusedError(f"TensorRT {self.version} is too old: 10 is needed")
        major, minor = torch.cuda.get_device_capability()
        self.identity = f"{torch.cuda.get_device_name()} (sm_{major}{minor}) with TensorRT {self.version}"

    def build(self, graph: bytes, batch: int) -> bytes:
        builder = _create(trt.Builder)
        network = builder.create_network(1 << int(trt.NetworkDefinitionCreationFlag.STRONGLY_TYPED))
        parser = trt.OnnxParser(network, _LOGGER)  # it owns the weights, so it must outlive the build
        parsed = parser.parse(graph)
        _LOGGER.errors += [parser.get_error(number).desc() for number in range(parser.num_errors)]
        _require(parsed, "read the ONNX graph")
        config, profile = builder.create_builder_config(), builder.create_optimization_profile()
        config.clear_flag(trt.BuilderFlag.TF32)  # which would give lane geometry the 10 bits of float16
        profile.set_shape("images", _shape(batch), _shape(batch), _shape(batch))
        config.add_optimization_profile(profile)
        plan = builder.build_serialized_network(network, config)
        _require(plan, "build the engine")
        return bytes(plan)
