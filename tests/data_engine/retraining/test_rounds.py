import json
import shutil

import cv2
import numpy as np
import pytest
import torch

from bev_fusion.learned.training.recorded.format import StoredPose
from data_engine.jobs import digest
from data_engine.jobs.job import RECEIPT, Receipt
from data_engine.labels.records import LabelledFrame, LaneLabel
from data_engine.retraining import round as retraining
from data_engine.retraining.round import RoundSettings, retrain
from data_engine.retraining.sets import Sets
from lane_perception.model_card import STARTER_MODEL, read_card
from lane_perception.model_file import load_model, save_model
from lane_perception.training.fine_tuning import Tuning
from lanestack_core.errors import InputError

from ..mining.road import CAMERA, LINES_M, frame_at, line


def label_folder(path, places_m):
    (folder := path / "drives" / "trip").mkdir(parents=True)
    receipt = Receipt(drive="trip", fingerprint="", summary={}, cpu_s=0, peak_memory_mib=0)
    (folder / RECEIPT).write_text(receipt.model_dump_json())
    lanes = [
        LaneLabel(line=slot, slot=slot, marking="solid", points=CAMERA.project(line(left_m)).tolist(), confidence=1)
        for slot, left_m in enumerate(LINES_M, 1)
    ]
    with (folder / "frames.jsonl").open("w") as lines:
        for n, x in enumerate(places_m):
            cv2.imwrite(str(folder / f"{n}.jpg"), frame_at(0, grey=70 + n).pixels)
            frame = LabelledFrame(
                **{"picture": f"drives/trip/{n}.jpg", "drive": "trip", "camera": "front", "instant": n, "stamp_ns": n},
                **{"lens": CAMERA.lens, "base_from_camera": StoredPose.of(CAMERA.base_from_camera), "map_frame": "a"},
                **{"position_m": (x, 0, 0), "yaw": 0, "along_road": True, "confidence": 1, "complete": True},
                lanes=lanes,
                boxes=None,
            )
            print(frame.model_dump_json(), file=lines)
    return path


def quiet(progress, figures):
    pass


@pytest.fixture
def untrained(monkeypatch):
    """In the place of training, which is slow, a round adds this to the network's logit of a lane."""
    change = {"logit": 0.0, "pictures": []}

    def fine_tune(network, new, *_):
        change["pictures"] = [example.image for example in new._examples]
        network.heads.cls_layers.bias.data[1] += change["logit"]

    monkeypatch.setattr(retraining, "fine_tune", fine_tune)
    return change


def test_a_better_model_is_promoted_and_a_worse_one_then_is_not(tmp_path, untrained):
    network, card = load_model(STARTER_MODEL)
    network.heads.cls_layers.bias.data[1] -= 9
    save_model(blind := tmp_path / "blind.safetensors", network, card)
    store, monday = tmp_path / "store", label_folder(tmp_path / "monday", [0, 5, 500, 505])

    untrained["logit"] = 9
    first = retrain([monday], store, RoundSettings(model=blind, device="cpu"), quiet)

    assert first.promoted
    assert first.results[0].new < 50 < first.results[0].old
    assert digest(store / "model.safetensors") == (promoted := digest(store / "rounds/001/model.safetensors"))
    assert "2 model-labelled frames" in read_card(store / "model.safetensors").training_data

    untrained["logit"] = -9
    second = retrain([label_folder(tmp_path / "tuesday", [2, 502])], store, RoundSettings(device="cpu"), quiet)

    assert [each.test for each in second.results] == ["mined 2", "mined 1"]
    assert (second.promoted, len(second.objections), second.old_model_sha256) == (False, 2, promoted)
    assert digest(store / "model.safetensors") == promoted
    assert json.loads((store / "rounds/002/report.json").read_text())["promoted"] is False
    members = Sets.load(store).members
    assert sorted(map(str, untrained["pictures"])) == sorted(each.picture for each in members if each.use == "train")
    assert len({(each.centre[0] > 250, each.use) for each in members}) == 2
    with pytest.raises(InputError, match="has a promoted model already"):
        retrain([], store, RoundSettings(model=blind), quiet)


def test_what_would_spoil_a_test_or_a_folder_is_refused_before_training(tmp_path, untrained):
    labels, store = label_folder(tmp_path / "labels", [0, 500]), tmp_path / "store"
    with pytest.raises(InputError, match="is in a test"):
        retrain([labels], store, RoundSettings(keep=[shutil.copytree(labels, tmp_path / "copy")]), quiet)
    with pytest.raises(InputError, match="cannot be split"):
        retrain([label_folder(tmp_path / "one place", [0, 10, 20])], store, RoundSettings(), quiet)
    with pytest.raises(InputError, match="is no store"):
        retrain([labels], labels, RoundSettings(), quiet)
    assert (untrained["pictures"], list(store.glob("[!.]*"))) == ([], [])


def test_fine_tuning_moves_all_but_the_stem_and_the_statistics(tmp_path):
    from data_engine.labels.folder import LabelFolder
    from data_engine.retraining.keepsakes import kept_pictures
    from lane_perception.training.fine_tuning import fine_tune
    from lane_perception.training.photos import Photos

    folder, reports = LabelFolder(label_folder(tmp_path, [0])), []
    new = Photos([folder.example(frame) for frame in folder.training_frames()], calibrated=True)
    (network, _), before = load_model(STARTER_MODEL), load_model(STARTER_MODEL)[0].state_dict()

    fine_tune(
        network, new, kept_pictures([tmp_path], [], 0), Tuning(2), torch.device("cpu"), lambda _, f: reports.append(f)
    )

    moved = {name for name, value in network.state_dict().items() if not torch.equal(value, before[name])}
    assert {"backbone.layer1.0.conv1.weight", "heads.cls_layers.weight"} <= moved
    assert not [name for name in moved if "running" in name or name.startswith(("backbone.conv1", "backbone.bn1"))]
    assert np.isfinite(list(reports[-1].values())).all()
    assert reports[-1]["change"] > 0
