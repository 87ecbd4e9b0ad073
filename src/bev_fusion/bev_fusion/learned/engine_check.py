"""Whether an engine gives the outputs that float32 PyTorch does."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor

from bev_fusion.learned.cuda_graph import as_cuda_graph
from bev_fusion.learned.engine_scene import drawn_inputs
from bev_fusion.learned.engines import Engine, plain_engine
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.step import Inputs, Outputs
from lanestack_core.engines.errors import EngineRefusedError

_FRAMES, _BEST_ROWS = 2, 16
_SCORE, _PLACE, _IS_READ = 0, slice(3, 5), -1  # columns of `points`; `objects` begins with its score too
_TARGET, _CHANCE = 0, 1  # columns of `links`
_LIMITS = {"features": 0.05, "surface": 0.02, "voxels": 0.02, "flow": 0.02, "lanes": 0.2, "signs": 0.2, "objects": 0.2}


@torch.no_grad()
def check_engine(engine: Engine, network: BevNetwork, cameras: int, device: torch.device) -> None:
    """Raises unless it agrees on a frame without memory, and on one with. On a GPU it runs in a CUDA graph."""
    reference, expected = plain_engine(network, torch.device("cpu")), None
    there = Inputs(*(each.to(device) for each in Inputs.blank(network.size, cameras)))
    run = _captured(partial(engine, there, _unheeded), device)
    for _ in range(_FRAMES):
        inputs = drawn_inputs(network.size, cameras, expected)
        for kept, new in zip(there, inputs, strict=True):
            kept.copy_(new)
        found, expected = Outputs(*(each.cpu() for each in run())), reference(inputs, _unheeded)
        if not all(each.isfinite().all() for each in found):
            raise EngineRefusedError("the engine gives NaN or infinity")
        faults = [
            f"{name} by {gap:.3f}, where {_LIMITS[name]} is allowed"
            for name, gap in differences(found, expected).items()
            if not gap <= _LIMITS[name]
        ]
        if faults:
            raise EngineRefusedError(f"the engine disagrees with PyTorch: {'; '.join(faults)}")


def differences(found: Outputs, expected: Outputs) -> dict[str, float]:
    """Means over the grids. Those of the features, which have no unit, are shares of their own mean size."""
    features = [(getattr(found, name), getattr(expected, name)) for name in ("columns", "pushed", "next_map")]
    points, objects = expected.points[0], expected.objects[0]
    gaps = {
        "features": max((one - other).abs().mean() / other.abs().mean().clamp(min=1e-6) for one, other in features),
        "surface": (found.surface - expected.surface).abs().mean((0, 2, 3)).max(),
        "voxels": (found.voxels != expected.voxels).float().mean(),
        "flow": (found.flow - expected.flow).abs().mean(),
        "lanes": _row_gap(_with_links(found), _with_links(expected)[_best(points)]),
        "signs": _row_gap(found.points[0], points[points[:, _IS_READ] > 0]),
        "objects": _row_gap(found.objects[0], objects[_best(objects)]),
    }
    return {name: float(gap) for name, gap in gaps.items()}


def _captured(work: Callable[[], Outputs], device: torch.device) -> Callable[[], Outputs]:
    try:
        return as_cuda_graph(work) if device.type == "cuda" else work
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        raise EngineRefusedError(f"the engine does not run in a CUDA graph: {reason}") from error


def _unheeded(name: str, output: Tensor) -> None:
    """The check waits for all outputs at once."""


def _best(rows: Tensor) -> Tensor:
    return rows[:, _SCORE].argsort(descending=True, stable=True)[:_BEST_ROWS]


def _with_links(outputs: Outputs) -> Tensor:
    """Each point, the chances of its links, and where the likeliest leads, which counts by its chance."""
    points, links = outputs.points[0], outputs.links[0]
    targets = points[links[:, 0, _TARGET].long().clamp(0, len(points) - 1), _PLACE]
    likeliest = torch.cat([targets - points[:, _PLACE], links[:, 0, _CHANCE + 1 :]], 1)
    return torch.cat([points, links[..., _CHANCE], links[:, :1, _CHANCE] * likeliest], 1)


def _row_gap(found: Tensor, expected: Tensor) -> Tensor:
    """The median, over the expected rows, of the largest difference from the found row that is most like it.

    Proposals that nearly tie may change places, or move to the next cell, in a sound engine too.
    """
    if not len(expected):
        return torch.zeros(())
    return (expected[:, None] - found).abs().amax(2).amin(1).median()
