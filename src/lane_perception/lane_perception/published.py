"""The CLRNet authors' published checkpoints, as lanestack models."""

import pickle
import re
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from lane_perception.model_card import Backbone, Decoding, ModelCard, NativeImage
from lane_perception.model_file import load_weights
from lane_perception.network.clrnet import ClrNet
from lanestack_core.errors import InputError
from lanestack_core.limits import MAX_MODEL_BYTES

Dataset = Literal["culane", "tusimple", "llamas"]

_NATIVE_IMAGE = {
    "culane": NativeImage(width=1640, height=590, cut_rows=270),
    "tusimple": NativeImage(width=1280, height=720, cut_rows=160),
    "llamas": NativeImage(width=1276, height=717, cut_rows=300),
}
# About where each data set's horizon lies in the network's input; other cameras are warped to match.
_HORIZON_ROW = {"culane": 8, "tusimple": 44, "llamas": 24}
_UNUSED = re.compile(r"heads\.(seg_decoder|criterion)\.|backbone\.(fc|level[34]\.project)\.")


def import_checkpoint(path: Path, dataset: Dataset) -> tuple[ClrNet, ModelCard]:
    weights = {
        name.removeprefix("module.").replace("backbone.model.", "backbone."): tensor
        for name, tensor in _read_tensors(path).items()
    }
    backbone = _backbone_of(weights)
    network = ClrNet(backbone)
    known = network.state_dict()
    buffers = {f"heads.{name}": buffer for name, buffer in network.heads.named_buffers(recurse=False)}
    load_weights(network, buffers | weights, path)
    if extra := next((name for name in weights if name not in known and not _UNUSED.match(name)), None):
        raise InputError(path, f"tensor {extra} is no part of CLRNet on {backbone}")

    network.heads.store_priors()  # for checkpoints without them; stored ones take precedence
    network.load_state_dict({name: weights[name] for name in buffers if name in weights}, strict=False)
    return network.eval(), _card(backbone, dataset, path)


def _read_tensors(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise InputError(path, "no such file")
    if _unpacked_bytes(path) > MAX_MODEL_BYTES:
        raise InputError(path, f"unpacks to more than the limit of {MAX_MODEL_BYTES >> 30} GiB")
    if tarfile.is_tarfile(path):  # before 2.6, PyTorch runs this old format's pickles whatever weights_only says
        raise InputError(path, "is a tar archive, not a checkpoint of plain tensors")
    try:
        checkpoint = torch.load(path, map_location="cpu", weights_only=True)
    except pickle.UnpicklingError as error:
        raise InputError(path, "not a checkpoint of plain tensors; pickled code is never run") from error
    except Exception as error:  # a damaged file fails in whichever way the unpickler stumbles
        raise InputError(path, "not a whole PyTorch checkpoint") from error
    weights = checkpoint.get("net", checkpoint) if isinstance(checkpoint, dict) else None
    if not isinstance(weights, dict) or not all(isinstance(value, Tensor) for value in weights.values()):
        raise InputError(path, "holds no `net` entry of tensors")
    return {str(name): tensor for name, tensor in weights.items()}


def _unpacked_bytes(path: Path) -> int:
    with suppress(zipfile.BadZipFile, NotImplementedError, ValueError), zipfile.ZipFile(path) as archive:
        return sum(member.file_size for member in archive.infolist())
    return path.stat().st_size


def _backbone_of(weights: dict[str, Tensor]) -> Backbone:
    if any(name.startswith("backbone.level") for name in weights):
        return "dla34"
    return "resnet34" if any(name.startswith("backbone.layer1.2.") for name in weights) else "resnet18"


def _card(backbone: Backbone, dataset: Dataset, path: Path) -> ModelCard:
    decoding = {
        "culane": Decoding(min_score=0.4, nms_distance_px=50, max_lanes=4),
        "tusimple": Decoding(min_score=0.4, nms_distance_px=50, max_lanes=5),
        "llamas": Decoding(min_score=0.45, nms_distance_px=50 if backbone == "dla34" else 60, max_lanes=4),
    }[dataset]
    return ModelCard(
        backbone=backbone,
        horizon_row=_HORIZON_ROW[dataset],
        native_image=_NATIVE_IMAGE[dataset],
        decoding=decoding,
        training_data=f"{dataset}; imported from {path.name}",
        licence="that of the imported checkpoint and its data set",
    )
