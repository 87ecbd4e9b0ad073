import json
import math
import os
import shutil
import sys
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from subprocess import CompletedProcess

import numpy as np
import pytest
import torch

from bev_fusion.learned.develop import develop
from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.scores import Graph
from bev_fusion.learned.lane_graph.to_lanes import lanes_of
from bev_fusion.learned.layout import OBJECT_LABELS, SIZES, Voxel
from bev_fusion.learned.ledger import Instant
from bev_fusion.learned.model_card import STARTER_MODEL
from bev_fusion.learned.model_file import load_model
from bev_fusion.learned.network.bev import BevNetwork
from bev_fusion.learned.network.blocks import Conv
from bev_fusion.learned.network.step import Inputs
from bev_fusion.learned.network.temporal import Recalled
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.runtime import BevRuntime
from bev_fusion.learned.training.labels import box_cells
from bev_fusion.learned.training.loss import Objective
from bev_fusion.learned.training.nuscenes.clips import NuScenes
from bev_fusion.learned.training.optimiser import Optimiser
from bev_fusion.learned.training.outlines import outlined
from bev_fusion.learned.training.supply import Supply
from drive_sim.actor import Actor
from drive_sim.bev_data import takes
from drive_sim.bev_data.drives import open_drive
from drive_sim.bev_data.painter import Painter
from drive_sim.bev_data.rigs import usual_rig
from drive_sim.cameras import SimulatedRig
from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.conditions import Conditions
from drive_sim.loop.episode import EpisodeSettings, open_episode
from lanestack_cli.bev import evaluation
from lanestack_cli.bev.scores import Tally
from lanestack_cli.main import main
from lanestack_core.scene import PredictedPath, RoadUser

from .nuscenes_folder import GAP_M, SPEED_MPS, write_nuscenes

TINY = SIZES["tiny"]
QUICK = "--size", "tiny", "--batch-size", 2, "--clips", 2, "--frames", 2, "--workers", 0, "--device", "cpu"


@pytest.fixture
def lanestack(monkeypatch, capfd):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lanestack", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return CompletedProcess(arguments, ended.value.code or 0, *capfd.readouterr())

    return run


@pytest.fixture(scope="module")
def nuscenes(tmp_path_factory):
    return write_nuscenes(tmp_path_factory.mktemp("nuscenes"))


@pytest.fixture(scope="module")
def drive():
    with open_drive("train v 3", 2, 2, TINY) as drive:
        yield drive


def test_nuscenes_labels_are_in_base_link(nuscenes, tmp_path):
    ((instants, labels),) = NuScenes(nuscenes, {"scene-0001"}, tmp_path, TINY, 4, [0]).prepare(0)
    first = {name: each[0] for name, each in labels.items()}
    np.testing.assert_allclose(instants[1], (0.5, 100, 202, math.pi / 2, SPEED_MPS, 0, 0), atol=1e-4)
    np.testing.assert_allclose(first["boxes"][0], (GAP_M, 0, 4, 2, 1.5, 0, SPEED_MPS, 0), atol=1e-4)
    np.testing.assert_allclose(first["futures"][0, :, 0], (2, 4, 6, *[np.nan] * 3), atol=1e-4)
    np.testing.assert_allclose(np.abs(first["views"][:, :4]), [(0, 0, 1.5, math.pi), (1.5, 0, 1.5, 0)], atol=1e-4)
    assert first["drivable"].sum(axis=1).tolist() == [12] * 80
    keys = first["lane_points"][first["lane_points"][:, 5] == 2]
    np.testing.assert_allclose(keys[:, :4], [(8, 0, 1, 0), (16, 8, 0, 1)], atol=0.02)
    assert set(first["probe_classes"]) >= {Voxel.FREE, Voxel.ROAD, Voxel.TERRAIN, Voxel.CAR}
    assert np.abs(first["probes"][first["probe_classes"] == Voxel.CAR] - (GAP_M - 1.7, 0, 1)).max() < 1e-3
    assert np.nanmax(np.abs(first["ground"])) == 0


def test_training_pauses_and_resumes_and_its_model_is_scored(lanestack, nuscenes, drive, tmp_path, monkeypatch):
    model, state = tmp_path / "bev.safetensors", tmp_path / "bev.safetensors.state"
    monkeypatch.setitem(SIZES, "tiny", TINY.model_copy(update={"cells": 20, "view_height": 32}))
    command = "train", "bev", nuscenes, "--out", model, "--steps", 2, *QUICK
    assert "Paused at 50%" in lanestack(*command, "--pause-after", 0).stderr
    halfway = load_model(model)[0].state_dict()
    assert "pass --resume" in lanestack(*command).stderr
    done = lanestack(*command, "--resume")
    assert (done.returncode, "step 2," in done.stderr, "nan" in done.stderr, state.exists()) == (0, True, False, False)
    taught = [pair for pair in load_model(model)[0].named_parameters() if not pair[0].startswith("signs.")]
    changed = [not torch.equal(each, halfway[name]) for name, each in taught]
    assert np.mean(changed) > 0.95
    assert json.loads(lanestack("model", "list", model, "--json").stdout)["training_data"].startswith("1 scenes of")

    monkeypatch.setattr(evaluation, "open_drive", lambda *_: nullcontext(drive))
    monkeypatch.setattr(evaluation, "usual_rig", lambda: usual_rig()[1:2] + usual_rig()[7:])
    monkeypatch.setattr(evaluation, "BevRuntime", partial(BevRuntime, plain=True))
    options = "--episodes", 1, "--frames", 2, "--scale", 0.05, "--device", "cpu", "--out", tmp_path, "--json"
    result = json.loads(lanestack("eval", "bev", "--model", model, *options).stdout)
    for figures in (result, result["without_memory"], result["one_camera_dead"]):
        assert (0 <= figures["drivable_iou"] < 0.9, figures["lane_f1"]) == (True, 0)
    assert (tmp_path / "seed-0.png").exists()


def test_the_truth_scores_full_marks(drive, monkeypatch):
    monkeypatch.setattr(evaluation, "usual_rig", lambda: usual_rig()[1:2])
    first = drive.moments[0]
    ahead = Actor(10**6, "car", *first.world_from_base.apply(np.array([9, 0, 0])), 0.3, 4.5, 1.8, 1.5)
    drive = replace(drive, moments=[replace(first, actors=[*first.actors, ahead])])
    moment, _, truth = next(evaluation.watch(drive, 0, TINY, "cpu", 0.05))
    objects = []
    for (x, y, *size, yaw, vx, vy), kind, future in zip(truth.boxes, truth.classes, truth.futures, strict=True):
        path = PredictedPath(np.add(np.vstack([(0, 0), future]), (x, y)), 0.5, 1.0)
        objects.append(RoadUser(0, OBJECT_LABELS[kind], x, y, yaw, *size, vx + 1, vy, paths=(path,)))
    vehicles = np.r_[False, truth.classes < 2][box_cells(truth.boxes, TINY)]
    grids = truth.ground_class == Voxel.ROAD, vehicles, truth.ground_m, None, None, None
    tally = Tally(TINY)
    tally.add(Percept(*grids, *Tokeniser(TINY).tokenise(moment.lanes), objects), truth)
    tally.add_voxels(truth.voxels, truth)
    result = tally.result()
    marks = "drivable_iou", "vehicle_iou", "occupancy_miou", "object_precision", "object_recall"
    assert [result[name] for name in marks] == [1] * len(marks)
    assert result["lane_f1"] > 0.95  # a lane that only cuts a corner of the grid has no two points in it
    assert (result["prediction_error_m"], result["constant_velocity_error_m"] > 0.5) == (0, True)


def test_training_sees_what_a_raw_frame_gives_and_its_labels_lie_on_it(drive, monkeypatch):
    cameras, create = [usual_rig()[3], usual_rig()[7]], Atmosphere.create
    monkeypatch.setattr(takes, "open_drive", lambda *_: nullcontext(replace(drive, moments=drive.moments[:1])))
    monkeypatch.setattr(takes, "random_rig", lambda _: cameras)
    monkeypatch.setattr(Atmosphere, "create", lambda *_: create(Conditions(), 0))
    (clip,) = Painter(TINY, "cpu").paint(takes.lay_out(TINY, 1, "test", 0)[:1])
    example, moment = type(clip.examples)(*(each[0] for each in clip.examples)), drive.moments[0]
    frames = SimulatedRig(drive.world, cameras, scale=0.1).frames(0, 0, moment.world_from_base, moment.actors)
    for frame, camera, painted, classes, ranges in zip(frames, cameras, example.light, *example[3:5], strict=False):
        developed = develop(frame, camera, TINY)
        both = (painted >= 0) & (developed >= 0)
        assert ((painted >= 0) == (developed >= 0)).float().mean() > 0.95
        assert np.corrcoef(painted[both].float().sqrt(), developed[both].sqrt())[0, 1] > 0.95
        down = (60 - 0.375 * 64) * takes.View.of(camera).warp.span_rad / 96
        assert classes[-1, 12] in (Voxel.ROAD, 13)
        assert ranges[-1, 6].exp() == pytest.approx(camera.base_from_camera.translation[2] / down, rel=0.1)
    assert (example.light[2:] < 0).all()
    on_road = example.probes[example.probe_classes == Voxel.ROAD]
    assert example.drivable[tuple(((on_road[:, :2] + 20) * 2).long().T)].all()


def test_the_painter_and_a_recording_agree_on_where_a_car_shows_and_it_is_learned_in_bfloat16(drive, monkeypatch):
    first = drive.moments[0]
    ahead = Actor(10**6, "car", *first.world_from_base.apply(np.array([8, 0, 0])), 0.3, 4.5, 1.8, 1.5)
    alone = replace(drive, moments=[replace(first, actors=[ahead])])
    monkeypatch.setattr(takes, "open_drive", lambda *_: nullcontext(alone))
    monkeypatch.setattr(takes, "random_rig", lambda _: usual_rig()[:1])
    examples = Painter(TINY, "cpu").paint(takes.lay_out(TINY, 1, "test", 0))[0].examples
    (car,) = np.flatnonzero((examples.boxes[0, :, 0] - 8).abs() + examples.boxes[0, :, 1].abs() < 0.3) + 1
    painted = examples.pixel_boxes[0, 0] == car
    projected = outlined(examples.boxes, examples.box_known, examples.views, painted.shape)[0, 0] == car
    assert (painted & projected).sum() > 0.6 * (painted | projected).sum()

    losses, _, _ = Objective(BevNetwork(TINY))(examples, Recalled(*Inputs.blank(TINY, 8)[3:]), half=True)
    assert all(loss.dtype == torch.float32 and loss.isfinite() for loss in losses.values())
    assert losses["vote_ranges"] > 0


def test_the_optimiser_fits_and_skips_a_batch_with_nan():
    torch.manual_seed(0)
    network = torch.nn.Sequential(Conv(4, 20, 3), torch.nn.Conv2d(20, 9, 1))
    optimiser = Optimiser(network.to(memory_format=torch.channels_last))
    inputs, wanted, losses = torch.randn(8, 4, 1, 1), torch.randn(8, 9, 1, 1), []
    for step in range(1, 80):
        losses.append((network(inputs * (math.nan if step == 5 else 1)) - wanted).square().mean())
        losses[-1].backward()
        optimiser.gather()
        optimiser.step(step, 0.03)
    assert losses[-1] < 0.02 * losses[0]
    assert (network.eval()(inputs) - wanted).square().mean() < 0.1 * losses[0]


def test_workers_leave_numba_its_threads(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(Supply, "_order", lambda _: None)
    Supply(list, 0, 1, print).close()
    assert (os.environ["OMP_NUM_THREADS"], "NUMBA_NUM_THREADS" in os.environ) == ("1", False)


def test_one_clip_that_fails_is_left_out_and_many_end_the_run():
    warnings = []
    assert Supply(lambda number: [1 / (number - 1)], 0, 0, warnings.append).take(3, True) == [-1, 1, 0.5]
    assert len(warnings) == 1
    with pytest.raises(ZeroDivisionError):
        Supply(lambda _: [1 / 0], 0, 0, warnings.append).take(1, True)


@pytest.mark.parametrize(
    ("file", "content", "cause"),
    [
        ("v1.0-mini/scene.json", None, "has no scene.json"),
        ("v1.0-mini/sample.json", "[{", "sample.json: is not in the layout"),
        ("v1.0-mini/ego_pose.json", "[]", "lacks the key or token"),
        ("maps/expansion/town.json", None, "town.json: no such file"),
        ("maps/expansion/town.json", "{}", "town.json: lacks the key"),
        ("samples/sweep.pcd.bin", "abcd", "sweep.pcd.bin: does not hold"),
    ],
)
def test_a_damaged_folder_is_refused(lanestack, nuscenes, tmp_path, file, content, cause):
    path = shutil.copytree(nuscenes, tmp_path / "copy") / file
    path.write_text(content) if content else path.unlink()
    done = lanestack("train", "bev", tmp_path / "copy", "--out", tmp_path / "model", *QUICK)
    assert (done.returncode, cause in done.stderr.splitlines()[-1], (tmp_path / "model").exists()) == (2, True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval bev --model absent", "absent: no such model file"),
        ("train bev --out model --clips 4", "--clips: must be at least"),
        ("train bev --out model --plays nan", "--plays"),
        ("train bev --out model --size tiny --resume", "model.state: cannot be resumed"),
        ("sim following --bev-model absent", "needs --perception cameras"),
        ("sim following --bev-model absent --perception cameras", "absent: no such model file"),
        ("run clip.mp4 --bev-model absent", "absent: no such model file"),
    ],
)
def test_bad_input_is_one_line(lanestack, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    done = lanestack(*arguments.split())
    assert (done.returncode, len(done.stderr.splitlines()), cause in done.stderr) == (2, 1, True), done.stderr


def test_the_starter_finds_the_road_its_lanes_and_a_stop_sign_in_raw_frames(tmp_path):
    scenario = tmp_path / "stop.yaml"
    scenario.write_text(
        "map: {road: rural, lanes: 1, two_way: true, lead_in_m: 20, features: [crossroads], controls: [stop],"
        " gives_way: true}\nconditions: {}\nstart: {along_m: 15}\ngoal: {distance_m: 100}\n"
    )
    with open_episode(EpisodeSettings(suite=str(scenario), device="cpu", scale=0.3, all_cameras=True)) as episode:
        shots, true = list(zip(episode.frames(), episode.rig.cameras, strict=True)), episode.true_scene().lanes
    percept = BevRuntime(STARTER_MODEL, "cpu", 8, plain=True).process(shots, Instant(0, 0, 0, 0, 0, 0, 0))
    lanes = lanes_of(percept.points, percept.sentence)
    covered, count = Graph(true, 30).covered_by(Graph(lanes, 30))
    assert covered / count > 0.7
    assert (percept.drivable[110:130, 100].min() > 0.9, percept.drivable[110, 70] < 0.1) == (True, True)
    assert [each.control for each in lanes if np.linalg.norm(each.centre, axis=1).min() < 3] == ["stop"]


def test_only_scenarios_with_traffic_and_no_faults_get_the_starter_by_default():
    suites = "lane-keeping", "faults", "following", "left-turn", "occluded-crossing/van-mid-block"
    assert [EpisodeSettings(suite=each).needs_bev() for each in suites] == [False, False, True, True, True]
