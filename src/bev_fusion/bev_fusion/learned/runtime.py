"""A model at work on one drive: raw frames and odometry in, a `Percept` out."""

import logging
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch

from bev_fusion.learned.cuda_graph import as_cuda_graph, side_by_side
from bev_fusion.learned.develop import Developer, kind_of, samples_of
from bev_fusion.learned.engine_store import exported_engine
from bev_fusion.learned.engines import Engine, half_engine, onnx_engine, plain_engine
from bev_fusion.learned.lane_graph.decoding import decode
from bev_fusion.learned.lane_graph.landmarks import Landmarks
from bev_fusion.learned.lane_graph.language import Points, Token
from bev_fusion.learned.ledger import Instant, Ledger
from bev_fusion.learned.memory import Memory
from bev_fusion.learned.model_file import load_model
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.step import Inputs, Outputs
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.road_users import road_users
from bev_fusion.learned.transfers import Arrivals, Staged
from bev_fusion.learned.views import MAX_CAMERAS, UNSEEN, View
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.compiled import compile_kernels
from lanestack_core.engines.errors import EngineRefusedError, NoEngineError
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.parallel_copy import ParallelCopier
from lanestack_core.scene import RoadUser

DeviceName = Literal["auto", "cpu", "cuda"]
Shot = tuple[Frame, Camera]
_log = logging.getLogger(__name__)


def torch_device(name: DeviceName) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise InputError("--device cuda", f"PyTorch {torch.__version__} finds no GPU")
    return torch.device("cuda" if name != "cpu" and torch.cuda.is_available() else "cpu")


def gpu_engine(model: Path, network: BevNetwork, cameras: int, device: torch.device) -> tuple[Engine, str, list[str]]:
    """TensorRT once the model is exported, and otherwise cuDNN. With its name, and why TensorRT was refused."""
    warnings = []
    try:
        return *exported_engine(model, cameras, device), []
    except NoEngineError:
        pass
    except EngineRefusedError as error:
        warnings.append(f"the BEV model runs on cuDNN in place of TensorRT: {error}")
        _log.warning("%s", *warnings)
    return half_engine(network, device), "cuDNN in one CUDA graph, float16", warnings


class BevRuntime:
    """For up to so many `cameras`, told apart by name. `plain` is eager float32 PyTorch, to compare with."""

    def __init__(self, model: Path, device: DeviceName, cameras: int, plain: bool = False) -> None:
        if not 1 <= cameras <= MAX_CAMERAS:
            raise InputError(model, f"serves 1 to {MAX_CAMERAS} cameras, not {cameras}")
        self._device, (self._network, self.card) = torch_device(device), load_model(model)
        self.size, self._is_graphed = self.card.size, self._device.type == "cuda" and not plain
        self.warnings: list[str] = []
        compile_kernels()
        if plain:
            self._engine, self.backend = plain_engine(self._network, self._device), "eager float32 PyTorch"
        elif self._is_graphed:
            self._engine, self.backend, self.warnings = gpu_engine(model, self._network, cameras, self._device)
        else:
            self._engine, self.backend = onnx_engine(model, self._network, cameras), "ONNX Runtime on the CPU"
        self._memory, self._ledger = Memory(self.size, 1, self._device), Ledger()
        still = Instant(0, 0, 0, 0, 0, 0, 0)
        blank, order = Inputs.blank(self.size, cameras), Ledger().step(still)
        self._order = [Staged(each[None], self._device) for each in order]
        self._views, self._navigation = (Staged(each.numpy(), self._device) for each in (blank.views, blank.navigation))
        self._dead = Staged(np.ones((cameras, 1, 1, 1), bool), self._device)
        self._nothing = blank.light[0, 0].to(self._device)
        self._eyes: dict[str, tuple[object, Developer, Staged]] = {}
        self._run: Callable[[], Outputs] | None = None
        self._copier = ParallelCopier()
        weakref.finalize(self, self._copier.close)
        self._streams = [torch.cuda.Stream() for _ in range(cameras * self._is_graphed)]  # type: ignore[no-untyped-call]
        self._arrivals, self._landmarks, self._now = Arrivals(), Landmarks(), still
        self._lanes: tuple[Points, list[Token]] | None = None
        self._objects: list[RoadUser] | None = None
        self._last: Outputs | None = None
        self._surface = torch.empty(0)

    def forget(self) -> None:
        self._ledger.forget()
        self._landmarks = Landmarks()

    def process(self, shots: Sequence[Shot], now: Instant, navigation: Array | None = None) -> Percept:
        """A camera without a shot counts as dead for this frame. `navigation` is a `NavigationMap`'s raster."""
        self.start(shots, now, navigation)
        return self.finish()

    @torch.no_grad()
    def start(self, shots: Sequence[Shot], now: Instant, navigation: Array | None = None) -> None:
        """The first half of `process`, after which the host is free while a GPU works."""
        self._synchronize()  # the last frame may still be reading its inputs, or writing its outputs
        eyes = [self._eye(*shot) for shot in shots]
        self._copier.copy([(eye.array, samples_of(*shot)) for eye, shot in zip(eyes, shots, strict=True)])
        for eye in eyes:
            eye.upload()
        self._describe([camera for _, camera in shots], now, navigation)
        self._run = self._run or (as_cuda_graph(self._step) if self._is_graphed else self._step)
        self._last, self._now, self._lanes, self._objects = self._run(), now, None, None
        self._surface = self._last.surface[0].to("cpu", non_blocking=True)  # too large to copy again on the host
        # Outside the graph, whose trial runs would each move the map again when a camera joins during a drive.
        self._memory.keep(self._order[0].there, self._last.pushed, self._last.next_map)

    def lanes(self) -> tuple[Points, list[Token]]:
        """The first part of the percept to be ready."""
        if self._lanes is None:
            found = self._arrivals.receive("points"), self._arrivals.receive("links")
            self._lanes = decode(*self._landmarks.steadied(*found, self._now))
        return self._lanes

    def objects(self) -> list[RoadUser]:
        """The second."""
        if self._objects is None:
            self._objects = road_users(self._arrivals.receive("objects"))
        return self._objects

    def finish(self) -> Percept:
        lanes, objects = self.lanes(), self.objects()
        self._synchronize()
        return Percept.of(self._surface.numpy(), *lanes, objects)

    def voxels(self) -> tuple[Array, Array]:
        """Of the last frame: the (X, Y, Z) `Voxel` classes, and their (X, Y, Z, 2) flow in m/s over the ground."""
        assert self._last, "no frame has been processed"
        return self._last.voxels[0].byte().cpu().numpy(), self._last.flow[0].cpu().numpy()

    @torch.no_grad()
    def ask(self, points: Array) -> tuple[Array, Array]:
        """Of the last frame, at any (N, 3) points in `base_link`: the chance of each `Voxel` class, and the flow."""
        assert self._last, "no frame has been processed"
        ground, asked = self._last.surface[:, 2:3].cpu(), torch.tensor(points[None], dtype=torch.float32)
        logits, flow = self._network.occupancy.at(self._last.columns.cpu(), ground, asked)
        return logits[0].softmax(-1).numpy(), flow[0].numpy()

    def close(self) -> None:
        self._copier.close()

    def _synchronize(self) -> None:
        if self._device.type == "cuda":
            torch.cuda.current_stream().synchronize()

    def _eye(self, frame: Frame, camera: Camera) -> Staged:
        """Where its samples go. A camera's first frame, or one of another kind, makes the graph anew."""
        name, kind = camera.name, kind_of(frame, camera)
        if name not in self._eyes and len(self._eyes) == len(self._dead.array):
            raise ValueError(f"camera {name} is one more than the {len(self._eyes)} that were announced")
        if name not in self._eyes or self._eyes[name][0] != kind:
            developer = Developer(frame, camera, self.size, self._device)
            staged = Staged(np.ascontiguousarray(samples_of(frame, camera)), self._device)
            self._eyes[name], self._run = (kind, developer, staged), None
        return self._eyes[name][2]

    def _describe(self, cameras: Sequence[Camera], now: Instant, navigation: Array | None) -> None:
        """All the inputs but the frames."""
        self._dead.array[:] = True
        for camera in cameras:
            view, slot = View.of(camera), list(self._eyes).index(camera.name)
            self._eyes[camera.name][1].aim(view)
            self._views.array[0, slot], self._dead.array[slot] = view.vector, False
        self._navigation.array[:] = 0 if navigation is None else navigation
        for staged, values in zip(self._order, self._ledger.step(now), strict=True):
            staged.array[:] = values

    def _step(self) -> Outputs:
        for small in (*self._order, self._views, self._navigation, self._dead):
            small.upload()
        works = [partial(developer.light, staged.there) for _, developer, staged in self._eyes.values()]
        lights = side_by_side(works, self._streams)
        light = torch.stack(lights + [self._nothing] * (len(self._dead.array) - len(lights)))
        light = light.masked_fill(self._dead.there, UNSEEN)[None]
        slots, *order = (staged.there for staged in self._order)
        recalled = self._memory.recall(slots, *order)
        return self._engine(Inputs(light, self._views.there, self._navigation.there, *recalled), self._arrivals.send)
