import json
import os
import tarfile
import zipfile

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from lane_perception import published as published_module
from lane_perception.model_card import STARTER_MODEL, ModelCard, read_card
from lane_perception.model_file import load_model, save_model
from lane_perception.network.clrnet import ClrNet
from lane_perception.published import import_checkpoint
from lane_perception.runtime.half_precision import fold_batch_norms
from lanestack_core.errors import InputError

CARD = ModelCard(backbone="resnet18", training_data="none", licence="none")


@pytest.fixture(scope="module")
def published():
    weights = ClrNet("resnet18").state_dict()
    return {"module." + name.replace("backbone.", "backbone.model."): value for name, value in weights.items()}


def imported(tmp_path, weights, dataset="culane"):
    torch.save({"net": weights, "recorder": {"step": 3}}, tmp_path / "net.pth")
    return import_checkpoint(tmp_path / "net.pth", dataset)


def test_missing_buffers_are_rebuilt_from_the_learned_anchors(tmp_path, published):
    buffers = ("priors", "priors_on_featmap", "prior_ys", "prior_feat_ys", "sample_x_indexs", "num_batches_tracked")
    weights = {name: value for name, value in published.items() if not name.endswith(buffers)}
    anchors = weights["module.heads.prior_embeddings.weight"] = published["module.heads.prior_embeddings.weight"] + 0.01

    network, card = imported(tmp_path, weights, "llamas")

    assert torch.equal(network.heads.priors[:, 2:5], anchors)
    assert (card.native_image.cut_rows, card.decoding.min_score, card.decoding.nms_distance_px) == (300, 0.45, 60)


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("module.heads.reg_layers.bias", None, "heads.reg_layers.bias is missing"),
        ("module.backbone.model.layer1.0.conv1.weight", torch.ones(64, 64, 1, 1), r"layer1.0.conv1.weight has shape"),
        ("module.heads.cls_layers.bias", torch.tensor([0, torch.nan]), "cls_layers.bias holds NaN"),
        ("module.backbone.model.layer3.9.conv1.weight", torch.ones(1), "layer3.9.conv1.weight is no part"),
    ],
)
def test_a_wrong_tensor_is_refused_by_name(tmp_path, published, name, value, cause):
    weights = {key: tensor for key, tensor in (published | {name: value}).items() if tensor is not None}

    with pytest.raises(InputError, match=cause):
        imported(tmp_path, weights)


def test_pickled_code_is_not_run(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with pytest.raises(InputError, match="pickled code"):
        imported(tmp_path, MakesAFolder())
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("content", [b"", b"hello", STARTER_MODEL.read_bytes()[:100_000]], ids=["empty", "text", "cut"])
@pytest.mark.parametrize("read", [read_card, lambda path: import_checkpoint(path, "culane")])
def test_other_files_are_refused(tmp_path, content, read):
    (tmp_path / "file").write_bytes(content)

    with pytest.raises(InputError, match="file: not a"):
        read(tmp_path / "file")


def test_a_model_whose_tensors_are_another_backbones_is_refused(tmp_path):
    save_model(tmp_path / "model", ClrNet("resnet34"), CARD)

    with pytest.raises(InputError, match=r"tensor backbone\.layer1\.2\..* is no part of CLRNet on resnet18"):
        load_model(tmp_path / "model")


def test_no_file_expands_without_bound_or_reaches_the_old_unpickler(tmp_path, monkeypatch):
    tensors = {"w": torch.ones(10**5, 1, dtype=torch.int8), "w:scale": torch.ones(1, 10**5)}
    save_file(tensors, tmp_path / "model", {"lanestack": CARD.model_dump_json()})
    with pytest.raises(InputError, match=r"w:scale has shape \[1, 100000\]"):
        load_model(tmp_path / "model")

    with tarfile.open(tmp_path / "old.pth", "w") as archive:
        archive.addfile(tarfile.TarInfo("storages"))
    with pytest.raises(InputError, match="is a tar archive"):
        import_checkpoint(tmp_path / "old.pth", "culane")

    monkeypatch.setattr(published_module, "MAX_MODEL_BYTES", 10**5)
    with zipfile.ZipFile(tmp_path / "net.pth", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("net/data/0", bytes(10**6))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        import_checkpoint(tmp_path / "net.pth", "culane")


def test_a_newer_format_is_refused_as_such(tmp_path):
    save_file({}, tmp_path / "model", {"lanestack": json.dumps({"format_version": 2, "new": 1})})

    with pytest.raises(InputError, match="format 2 needs a newer lanestack"):
        read_card(tmp_path / "model")


def test_eight_bit_storage_is_small_and_close(tmp_path):
    network = ClrNet("resnet18")
    save_model(tmp_path / "model", network, CARD, eight_bit=True)

    loaded, card = load_model(tmp_path / "model")

    assert card == CARD
    assert (tmp_path / "model").stat().st_size < 13 * 2**20
    for stored, original in zip(loaded.parameters(), network.parameters(), strict=True):
        assert (stored - original).abs().max() <= original.abs().max() / 250


@pytest.mark.parametrize("backbone", ["resnet18", "dla34"])
@torch.no_grad()
def test_folding_batch_norms_changes_no_output(backbone):
    torch.manual_seed(0)
    network, image = ClrNet(backbone), torch.rand(1, 3, 320, 800)
    network(image)  # moves the running statistics
    before = network.eval()(image)

    fold_batch_norms(network)

    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in network.modules())
    np.testing.assert_allclose(network(image), before, atol=1e-4)
