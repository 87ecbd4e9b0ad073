import json
import math
from itertools import cycle

import cv2
import numpy as np
import pytest
import torch

from bev_fusion.learned.layout import SIZES, UNLABELLED, Voxel
from bev_fusion.learned.model_file import load_model as load_bev_model
from bev_fusion.learned.training.recorded.clips import RecordedDrives
from data_engine.labels import LabelFolder, publish
from data_engine.review import apply_decisions
from lane_perception.datasets import read_dataset
from lane_perception.model_card import STARTER_MODEL
from lane_perception.model_file import load_model
from lanestack_core.errors import InputError

SIZE = SIZES["tiny"].model_copy(update={"cells": 60})


def decide(out, path, verdicts):
    front = {frame.instant: frame for frame in LabelFolder(out).frames() if frame.camera == "front"}
    chosen = [{"picture": front[n].picture, "digest": front[n].digest, "verdict": x} for n, x in verdicts.items()]
    path.write_text(json.dumps({"format_version": 1, "decisions": chosen}))
    return path


def trained_on(out):
    return [int(example.image.stem) for example in read_dataset(out, "train")]


def test_every_camera_is_labelled_on_its_paint_until_the_car_is_lost(scene):
    frames = list(LabelFolder(scene.out).frames())
    assert [(x.instant, x.camera) for x in frames] == [(n, name) for n in range(11) for name in ("front", "left")]
    assert (scene.summary["off_map"], scene.summary["tracks"]) == (1, 2)
    for frame in frames:
        picture = cv2.imread(str(scene.out / frame.picture), cv2.IMREAD_GRAYSCALE)
        assert [lane.slot for lane in frame.lanes] == ([1, 2, 3, 4] if frame.camera == "front" else [None])
        for lane in frame.lanes:
            columns, rows = np.rint(np.delete(lane.points, lane.hidden, axis=0)).astype(int).T
            assert np.median(picture[rows, columns]) > 180
            assert (lane.source, lane.confidence) == ("map", pytest.approx(frame.confidence, abs=0.002))
    assert [frame.confidence for frame in frames[12::2]] == pytest.approx([0.9, 0.9, 0.675, 0.45, 0.225], abs=0.002)


def test_a_picture_that_fits_is_doubted_where_those_around_it_do_not(scene, tmp_path, monkeypatch):
    front_and_left = cycle([0.2, 1, 0.2, 1, 1, 1])
    monkeypatch.setattr("data_engine.labels.lane_labels.paint_agreement", lambda *_: next(front_and_left))

    scene.labelled(tmp_path / "beside", None)

    frames = list(LabelFolder(tmp_path / "beside").frames())[:14]
    assert [(x.confidence, x.lanes[0].confidence) for x in frames] == [pytest.approx((0.18, 0.18), abs=0.002)] * 14
    assert frames[4].doubt == "the paint lies beside the labels nearby"


def test_a_car_that_the_detector_missed_is_masked_from_its_track(scene):
    frame = next(x for x in LabelFolder(scene.out).frames() if (x.instant, x.camera) == (5, "front"))
    assert sorted((box.moving, box.source) for box in frame.boxes) == [(False, "detector"), (True, "track")]
    picture = cv2.imread(str(scene.out / frame.picture)).astype(int)
    mask = cv2.imread(str((scene.out / frame.picture).with_suffix(".mask.png")), cv2.IMREAD_UNCHANGED)
    lead, parked = picture.max(axis=2) < 40, picture[..., 0] - picture[..., 2] > 200
    assert ((mask[lead] == 255).mean() > 0.9, (mask[parked] == 128).mean() > 0.9) == (True, True)
    assert (mask == 255).sum() < 1.6 * lead.sum()


def test_culane_and_tusimple_hold_the_same_lanes_of_the_confident_front_pictures(scene):
    frames = list(LabelFolder(scene.out).training_frames())
    assert [(frame.instant, frame.camera) for frame in frames] == [(n, "front") for n in range(9)]
    for name in ("list/train.txt", "list/train_gt.txt", "label_data_model_labelled.json"):
        for frame, example in zip(frames, read_dataset(scene.out / name, "train"), strict=True):
            assert example.image == scene.out / frame.picture
            for lane, read in zip(frame.slotted, example.lanes, strict=True):
                xs, ys = np.transpose(lane.points[::-1])
                np.testing.assert_allclose(read[:, 0], np.interp(read[:, 1], ys, xs), atol=0.51)
                assert np.ptp(read[:, 1]) > np.ptp(ys) - 6
    _, segments, *flags = (scene.out / "list/train_gt.txt").read_text().splitlines()[0].split()
    drawn = cv2.imread(f"{scene.out}{segments}", cv2.IMREAD_UNCHANGED)
    nearest = [np.rint(lane.points[1]).astype(int) for lane in frames[0].slotted]
    assert ([drawn[y, x] for x, y in nearest], flags) == ([1, 2, 3, 4], ["1"] * 4)
    for path in ("label_data_model_labelled.json", "dataset.json", f"drives/{frames[0].drive}/bev.json"):
        assert json.JSONDecoder().raw_decode((scene.out / path).read_text())[0]["labels"] == "model-labelled"


def test_bev_labels_are_in_base_link_and_leave_out_what_is_not_known(scene):
    ((instants, labels),) = RecordedDrives(scene.out, SIZE, 32, [0]).prepare(0)
    first, axis = {name: each[0] for name, each in labels.items()}, SIZE.axis(0.5)
    assert len(instants) == 9
    np.testing.assert_allclose(instants[1][3:], (2, 10, 0, 0), atol=0.01)
    np.testing.assert_allclose(first["views"][:, :4], [(1.8, 0, 1.4, 0), (1.3, 0.8, 1.4, 1.5)], atol=0.01)
    np.testing.assert_allclose(first["boxes"][0, [0, 1, 5, 6, 7]], (16, 0, 0, 12, 0), atol=1)
    np.testing.assert_allclose(first["futures"][0, :, 0], (6, 12, 18, 24, math.nan, math.nan), atol=1.5)
    across = first["drivable"][70]
    assert [set(across[(axis > low) & (axis < high)]) for low, high in ((-6.7, -5.4), (-5, 5), (5.4, 30))] == [
        {0},
        {1},
        {UNLABELLED},
    ]
    assert np.nanmax(np.abs(first["ground"])) < 0.01
    points = first["lane_points"][first["lane_points"][:, 5] > 0]
    assert set(points[:, 1].round(1).tolist()) == {-3.5, 0, 3.5}
    behind, ahead = first["box_cells"][20, 60], first["box_cells"][80, 60]
    assert (behind, first["box_known"][behind - 1], ahead) == (SIZE.objects, False, 0)
    assert first["box_cells"][110, 60] == SIZE.objects  # beyond the lead car
    cars, free = (first["probes"][first["probe_classes"] == kind] for kind in (Voxel.CAR, Voxel.FREE))
    assert np.abs(cars.mean(axis=0) - (16, 0, 0.9)).max() < 1
    assert not ((free[:, 0] > 20) & (np.abs(free[:, 1]) < 0.5)).any()  # which the lead car hides
    assert 3 < np.exp(np.nanmin(first["log_ranges"][0])) < 6


@pytest.mark.parametrize("with_detector", [True, False])
def test_train_bev_learns_from_the_folder(scene, lanestack, tmp_path, monkeypatch, with_detector):
    monkeypatch.setitem(SIZES, "tiny", SIZES["tiny"].model_copy(update={"view_height": 32}))
    if not with_detector:
        scene.labelled(tmp_path / "bare", None)
    folder, model = scene.out if with_detector else tmp_path / "bare", tmp_path / "bev.safetensors"
    quick = "--size", "tiny", "--steps", 2, "--batch-size", 2, "--clips", 2, "--frames", 2, "--workers", 0
    result = lanestack("train", "bev", folder, "--out", model, "--device", "cpu", *quick)
    assert (result.returncode, "nan" in result.stderr, "boxes 0," in result.stderr) == (0, False, not with_detector)
    network, card = load_bev_model(model)
    assert card.training_data.startswith("1 model-labelled drives of")
    assert all(torch.isfinite(each).all() for each in network.parameters())


def test_train_lanes_learns_from_the_folder(out, lanestack, tmp_path):
    apply_decisions(out, [decide(out, tmp_path / "d.json", dict.fromkeys(range(2, 9), "reject"))])
    publish(out)
    quick = "--init", STARTER_MODEL, "--epochs", 1, "--batch-size", 2, "--workers", 0, "--device", "cpu"
    assert lanestack("train", "lanes", out, "--out", tmp_path / "m.safetensors", *quick).returncode == 0
    assert "; 2 model-labelled pictures of" in load_model(tmp_path / "m.safetensors")[1].training_data


def test_verdicts_change_the_lists_last_and_can_be_undone(out, lanestack, tmp_path):
    first = decide(out, tmp_path / "first.json", {3: "reject", 10: "accept"})
    result = json.loads(lanestack("review", out, first, "--json").stdout)
    assert [result[key] for key in ("applied", "accepted", "rejected", "lane_pictures")] == [2, 1, 1, 9]
    assert trained_on(out) == [0, 1, 2, 4, 5, 6, 7, 8, 10]
    clips = RecordedDrives(out, SIZE.model_copy(update={"cells": 20}), 32, [0])
    assert {len(clips.prepare(number)[0][0]) for number in range(5)} == {3, 5}

    lanestack("review", out, decide(out, tmp_path / "second.json", {3: "undecided"}), "--min-confidence", 0.8)
    lanestack("review", out)
    assert trained_on(out) == [0, 1, 2, 3, 4, 5, 6, 7, 10]


def test_a_verdict_does_not_pass_to_other_labels_of_the_same_picture(scene, out, tmp_path):
    file = decide(out, tmp_path / "d.json", {10: "accept"})
    scene.labelled(tmp_path / "anew", None)
    assert apply_decisions(tmp_path / "anew", [file]) == {"applied": 0, "outdated": 1}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is not the JSON"),
        ("[" * 100_000, "is not the JSON"),
        ("[]", "expected keys with values"),
        ('{"format_version": 2, "decisions": []}', "format_version"),
        ('{"decisions": [{"picture": "a.jpg", "digest": "", "verdict": "maybe"}]}', "found 'maybe'"),
        ('{"decisions": [{"picture": "../a.jpg", "digest": "", "verdict": "reject"}]}', "about other pictures"),
    ],
    ids=range(6),
)
def test_a_bad_file_of_decisions_changes_nothing(out, tmp_path, content, cause):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(InputError, match=f"bad.json: .*{cause}"):
        apply_decisions(out, [decide(out, tmp_path / "good.json", {1: "reject"}), tmp_path / "bad.json"])
    assert not (out / "decisions.json").exists()


def test_damaged_labels_are_named_and_leave_the_lists_as_they_were(out, tmp_path):
    (frames,), (bev,) = out.glob("drives/*/frames.jsonl"), out.glob("drives/*/bev.json")
    frames.write_bytes(frames.read_bytes()[:-40])
    with pytest.raises(InputError, match=r"frames\.jsonl: line 22"):
        publish(out)
    assert len(trained_on(out)) == 9
    bev.write_text(bev.read_text().replace('"format_version":1', '"format_version":2'))
    with pytest.raises(InputError, match=r"bev\.json: format_version"):
        RecordedDrives(out, SIZE, 2, [0])
    with pytest.raises(InputError, match="is not a folder that `lanestack label` wrote"):
        LabelFolder(tmp_path)
