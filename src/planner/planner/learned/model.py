"""The planner's model: four small perceptrons in one safetensors file, with a `ModelCard` as metadata."""

from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError
from planner.settings import PlannerSettings

FORMAT_VERSION = 1  # also of the features: a change in their meaning needs a new one
STARTER_MODEL = Path(__file__).parent / "models" / "planner-starter.safetensors"

COURSE_INPUTS, CHILD_INPUTS, MANNER_INPUTS, PLAN_INPUTS = 268, 45, 24, 34
MODES, SECONDS = 3, 6  # each proposal is a logit, and a speed for every second
WIDTHS = {
    "proposer": (COURSE_INPUTS, 96, 64, MODES * (1 + SECONDS)),
    "pruner": (COURSE_INPUTS + CHILD_INPUTS, 32, 32, 1),
    "likeness": (MANNER_INPUTS, 32, 32, 1),
    "intervention": (PLAN_INPUTS, 24, 16, 1),
}

_METADATA_KEY = "lanestack"
_LARGEST_WEIGHT = 1e4  # with inputs near 1, no output can then overflow


class ModelCard(BaseModel):
    """`recordings` are the benchmark ids of those that it was trained on."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    architecture: Literal["planner-mlp"] = "planner-mlp"
    input: Literal["planner.learned.features"] = "planner.learned.features"
    training_data: str
    recordings: tuple[str, ...] = ()
    licence: str


class _Header(BaseModel):
    format_version: int
    architecture: str


class Network(NamedTuple):
    """Float32 layers as (inputs, outputs), with ReLU between them."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]

    def __call__(self, inputs: Array) -> Array:
        values = inputs.astype(np.float32).dot(self.weights[0]) + self.biases[0]
        for weight, bias in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0).dot(weight) + bias
        return np.asarray(values, float)

    def chance(self, inputs: Array) -> Array:
        return np.asarray(0.5 + 0.5 * np.tanh(self(inputs)[..., 0] / 2))


class Model(NamedTuple):
    card: ModelCard
    proposer: Network
    pruner: Network
    likeness: Network
    intervention: Network


def save_model(path: Path, model: Model) -> None:
    tensors = {
        f"{name}.{layer}.{part}": np.ascontiguousarray(tensor, np.float32)
        for name in WIDTHS
        for part, layers in zip(("weight", "bias"), getattr(model, name), strict=True)
        for layer, tensor in enumerate(layers)
    }
    write_atomically(path, save(tensors, {_METADATA_KEY: model.card.model_dump_json()}))


def model_for(settings: PlannerSettings) -> Model | None:
    """None if no file is named and every learned part is off."""
    scores = any(cost.partition(":")[0] == "learned" for cost in settings.costs)
    if not (settings.model or settings.proposals or settings.pruning or scores):
        return None
    return load_model(Path(settings.model).expanduser() if settings.model else STARTER_MODEL)


def load_model(path: Path) -> Model:
    if not path.is_file():
        raise InputError(path, "no such model file")
    try:
        with safe_open(path, "np") as file:
            card = _card((file.metadata() or {})[_METADATA_KEY], path)
            return Model(card, **{name: _network(file, name, path) for name in WIDTHS})
    except (SafetensorError, KeyError, OSError) as error:
        raise InputError(path, "not a whole lanestack model (make one with `lanestack train planner`)") from error
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(path, f"model metadata {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _card(text: str, path: Path) -> ModelCard:
    header = _Header.model_validate_json(text)
    if header.architecture != ModelCard.model_fields["architecture"].default:
        raise InputError(path, f"holds a {header.architecture:.40} model, not a planner's")
    if header.format_version != FORMAT_VERSION:
        raise InputError(path, f"has model format {header.format_version}, and this lanestack reads {FORMAT_VERSION}")
    return ModelCard.model_validate_json(text)


def _network(file: Any, name: str, path: Path) -> Network:
    shapes = list(enumerate(pairwise(WIDTHS[name])))
    return Network(
        tuple(_tensor(file, f"{name}.{layer}.weight", list(shape), path) for layer, shape in shapes),
        tuple(_tensor(file, f"{name}.{layer}.bias", [shape[1]], path) for layer, shape in shapes),
    )


def _tensor(file: Any, name: str, shape: list[int], path: Path) -> Array:
    if name not in set(file.keys()):
        raise InputError(path, f"tensor {name} is missing")
    stored = file.get_slice(name)
    if (stored.get_dtype(), stored.get_shape()) != ("F32", shape):
        raise InputError(path, f"tensor {name} is {stored.get_dtype()} {stored.get_shape()}, not F32 {shape}")
    tensor = np.array(file.get_tensor(name))
    if not (np.abs(tensor) < _LARGEST_WEIGHT).all():
        raise InputError(path, f"tensor {name} holds NaN or a value beyond {_LARGEST_WEIGHT:.0f}")
    return tensor
