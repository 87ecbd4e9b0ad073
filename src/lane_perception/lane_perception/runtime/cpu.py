"""The CPU path: ONNX Runtime between the kernels' NumPy twins."""

import hashlib
from importlib.metadata import version
from pathlib import Path

import onnxruntime
from platformdirs import user_cache_path

from lane_perception.model_card import read_card
from lane_perception.runtime.base import Runtime
from lane_perception.runtime.lane_nms import KeptLanes, keep_lanes
from lane_perception.runtime.preprocess import View, preprocess
from lanestack_core.atomic_file import write_atomically
from lanestack_core.frame import Frame
from lanestack_core.raw import RawFormat


class CpuRuntime(Runtime):
    def __init__(self, model: Path) -> None:
        self.name = f"cpu (ONNX Runtime {onnxruntime.__version__}, float32)"
        self._decoding = read_card(model).decoding
        options = onnxruntime.SessionOptions()
        # Idle threads would otherwise spin, on cores that the other nodes need between frames.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(_cached_graph(model), options, ["CPUExecutionProvider"])

    def run(self, frame: Frame, raw: RawFormat, view: View) -> KeptLanes:
        images = preprocess(frame, raw, view).transpose(2, 0, 1)[None].copy()
        return keep_lanes(self._session.run(None, {"images": images})[0][0], self._decoding)

    def close(self) -> None:
        del self._session


def _cached_graph(model: Path) -> Path:
    """The name covers all that the graph depends on: the weights, the network's source and the exporter."""
    package = Path(__file__).parents[1]
    sources = [model, package / "runtime" / "onnx_export.py", *sorted(package.glob("network/*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:20]
    graph = user_cache_path("lanestack") / f"lanes-{digest}-torch{version('torch')}.onnx"
    if not graph.exists():
        from lane_perception.runtime.onnx_export import export_onnx  # PyTorch takes seconds to import

        write_atomically(graph, export_onnx(model))
    return graph
