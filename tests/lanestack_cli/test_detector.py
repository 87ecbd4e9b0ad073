"""A DETR of a few channels stands in for the pretrained one. It sees one car, a little moved by the picture."""

import json
import shutil
import time
from threading import Event

import cv2
import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from typer.testing import CliRunner

from bev_fusion.stage import FusionSettings, FusionStage
from lane_perception.detector.model_folder import DEFAULT_MODEL, find_model
from lane_perception.detector.stage import DetectorSettings, DetectorStage
from lane_perception.detector.turns import Turns, lateness
from lanestack_cli.batches import Batch
from lanestack_cli.box_finder import BoxFinder, with_detector_ready
from lanestack_cli.job import Job
from lanestack_cli.main import app
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.graph import DETECTOR, FUSION, Graph, image_topic, topics
from lanestack_core.lanes import LaneSet
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.lanes import lanes_fields
from lanestack_core.ros.scene import read_scene

CAR = (0.5, 0.55, 0.08, 0.115)  # its centre and size: about 20 m ahead of a dashcam
CAMERA = Camera.with_assumptions("front", 320, 180)


def tiny_weights():
    weights, random = {}, torch.Generator().manual_seed(0)

    def layer(name, *shape):
        weights[f"{name}.weight"] = torch.randn(shape, generator=random) / np.prod(shape[1:]) ** 0.5
        weights[f"{name}.bias"] = torch.zeros(shape[0])

    def convolution(name, norm, inputs, kernel):
        layer(f"model.backbone.conv_encoder.model.{name}", 8, inputs, kernel, kernel)
        for part, value in (("weight", 1.0), ("bias", 0.0), ("running_mean", 0.0), ("running_var", 1.0)):
            weights[f"model.backbone.conv_encoder.model.{norm}.{part}"] = torch.full((8,), value)

    convolution("conv1", "bn1", 3, 7)
    for block in (f"layer{stage}.0" for stage in range(1, 5)):
        convolution(f"{block}.downsample.0", f"{block}.downsample.1", 8, 1)
        for index, kernel in enumerate((1, 3, 1), 1):
            convolution(f"{block}.conv{index}", f"{block}.bn{index}", 8, kernel)
    for part, attentions in (("encoder", ["self_attn"]), ("decoder", ["self_attn", "encoder_attn"])):
        for name in ("fc1", "fc2", *(f"{each}.{kind}_proj" for each in attentions for kind in ("q", "k", "v", "out"))):
            layer(f"model.{part}.layers.0.{name}", 8, 8)
        for name in ("final", *attentions):
            layer(f"model.{part}.layers.0.{name}_layer_norm", 8)
    layer("model.decoder.layernorm", 8)
    layer("model.input_projection", 8, 8, 1, 1)
    layer("model.query_position_embeddings", 1, 8)
    for name, size in (("0", 8), ("1", 8), ("2", 4)):
        layer(f"bbox_predictor.layers.{name}", size, 8)
    weights["bbox_predictor.layers.2.weight"] *= 0.02
    weights["bbox_predictor.layers.2.bias"] = torch.logit(torch.tensor(CAR))
    weights["class_labels_classifier.weight"] = torch.zeros(4, 8)
    weights["class_labels_classifier.bias"] = torch.tensor([0.01, 0.5, 0.48, 0.01]).log()
    return weights


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("detr")
    config = {"model_type": "detr", "position_embedding_type": "sine", "activation_function": "relu", "dilation": False}
    config |= {"encoder_attention_heads": 2, "decoder_attention_heads": 2}
    (folder / "config.json").write_text(json.dumps(config | {"id2label": {0: "kite", 1: "car", 2: "truck"}}))
    save_file(tiny_weights(), folder / "model.safetensors")
    return folder


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for index in range(4):
        cv2.imwrite(str(folder / f"{index}.png"), random.integers(40 * index, 40 * index + 60, (180, 320, 3), np.uint8))
    return folder


def graph_with(model, **others):
    return Graph("clip.mp4", stage_settings={DETECTOR: {"model": str(model), "device": "cpu"}}, **others)


def test_boxes_are_in_the_pictures_own_pixels_and_a_van_is_a_sure_vehicle(model):
    stage = DetectorStage(DetectorSettings(model=str(model), device="cpu"))
    [found] = stage.detect_still(np.full((500, 2000, 3), 90, np.uint8))
    assert (found.label, found.score) == ("car", pytest.approx(0.98))
    assert found.box == pytest.approx((920, 246, 1080, 304), rel=0.02)


def test_the_stamps_alone_say_which_frames_are_looked_at(model):
    finder, pixels = BoxFinder(graph_with(model)), np.zeros((18, 32, 3), np.uint8)
    stamps_ms = [0, 103, 198, 301, 404, 0, 100]
    seen = [finder.see(Batch([Frame(stamp * 10**6, pixels)], [CAMERA], 0)) for stamp in stamps_ms]
    assert [each.stamp_ns // 10**6 for each in seen if each] == [0, 198, 404, 0]


def test_in_real_time_frames_pass_while_the_detector_is_busy(model, monkeypatch):
    finder, may_finish = BoxFinder(graph_with(model, realtime=True)), Event()
    monkeypatch.setattr(DetectorStage, "detect_still", lambda *_: may_finish.wait(60) and ())

    def see(second):
        return finder.see(Batch([Frame(second * 10**9, np.zeros((18, 32, 3), np.uint8))], [CAMERA], 0))

    assert [see(second) for second in range(5, 9)] == [None] * 4
    may_finish.set()
    while not (found := see(9)):
        time.sleep(0.01)
    finder.close()
    assert found.stamp_ns == 5 * 10**9
    assert (len(lateness(0.1)), len(lateness(0.7))) == (0, 1)


def test_the_front_camera_has_every_second_turn():
    turns = Turns(["front", "left", "rear"])
    assert [turns.take({"front", "left", "rear"}) for _ in range(5)] == ["front", "left", "front", "rear", "front"]
    assert [turns.take(waiting) for waiting in ({"front"}, {"rear"}, set())] == ["front", "rear", None]


def test_fusion_waits_for_the_detector_only_in_lockstep(model):
    for realtime in (False, True):
        nodes = {node.name: node for node in graph_with(model, realtime=realtime).nodes()}
        assert dict(nodes[DETECTOR].remappings)["~/output/detections"] == "/perception/detections"
        assert nodes["bev_fusion"].parameters.get("await_detections", False) is not realtime


def test_offline_the_default_is_done_without_and_a_named_one_is_refused(monkeypatch, tmp_path):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    job = with_detector_ready(Job(graph_with("auto"), "clip", tmp_path))
    [warning] = job.warnings
    assert warning.startswith(f"no vehicles or people are detected: {DEFAULT_MODEL}: cannot be downloaded")
    assert DETECTOR not in [node.name for node in job.graph.nodes()]
    with pytest.raises(InputError, match="cannot be downloaded"):
        with_detector_ready(Job(graph_with(DEFAULT_MODEL), "clip", tmp_path))


@pytest.mark.parametrize(
    ("file", "damage", "cause"),
    [
        ("config.json", lambda content: content[:20], "no detector's configuration"),
        ("config.json", lambda content: content.replace(b"car", b"cat").replace(b"truck", b"duck"), "road user"),
        ("config.json", lambda content: content.replace(b'heads": 2', b'heads": 3'), "cannot be run"),
        ("model.safetensors", lambda content: content[:-9], "not a whole safetensors file"),
    ],
)
def test_a_bad_model_is_refused_by_name(model, tmp_path, file, damage, cause):
    folder = shutil.copytree(model, tmp_path / "model")
    (folder / file).write_bytes(damage((folder / file).read_bytes()))
    with pytest.raises(InputError, match=f"{folder}.*{cause}"):
        DetectorStage(DetectorSettings(model=str(folder), device="cpu"))


def test_a_mistyped_folder_is_not_asked_of_the_hub():
    with pytest.raises(InputError, match="neither a folder nor a name"):
        find_model("./models/detr")


def test_pictures_are_model_labelled_in_cocos_format(model, pictures, tmp_path):
    out = tmp_path / "boxes.json"
    result = CliRunner().invoke(app, ["label-objects", str(pictures), "--out", str(out), "--detector", str(model)])
    assert result.exit_code == 0, result.exception
    labels = json.loads(out.read_text())
    assert labels["info"]["lanestack_format_version"] == 1
    assert [(out.parent / each["file_name"]).resolve() for each in labels["images"]] == sorted(pictures.iterdir())
    assert [each["image_id"] for each in labels["annotations"]] == [1, 2, 3, 4]
    assert labels["categories"][labels["annotations"][0]["category_id"] - 1]["name"] == "car"
    assert labels["annotations"][0]["bbox"] == pytest.approx([147, 89, 26, 21], abs=2)


@pytest.mark.ros
def test_in_lockstep_the_nodes_fuse_each_frames_boxes_as_the_stages_do(ros_node, model, tmp_path):
    """The test is the camera and the lane node, and sends a frame's lanes long before its boxes can have come."""
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import DurabilityPolicy, QoSProfile

    from lanestack_cli.nodes.process import NodeProcess, stop_all
    from lanestack_core.ros.messages import build_message, message_class

    graph, named, scenes = graph_with(model), topics(image_topic("front")), []
    specs = {node.name: node for node in graph.nodes()}
    specs[DETECTOR].parameters["ring"] = False
    qos = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    ros_node.create_subscription(message_class(named["scene"].type), named["scene"].name, scenes.append, qos)
    senders = {
        role: ros_node.create_publisher(message_class(named[role].type), named[role].name, qos)
        for role in ("lanes", "image")
    }
    executor, finder, fusion = (
        SingleThreadedExecutor(context=ros_node.context),
        BoxFinder(graph),
        FusionStage(FusionSettings()),
    )
    executor.add_node(ros_node)
    nodes, deadline_s = [NodeProcess(specs[name], tmp_path) for name in (DETECTOR, FUSION)], time.monotonic() + 300
    try:
        for index in range(4):
            frame = Frame(index * 10**8, np.full((180, 320, 3), 60 * index, np.uint8))
            lanes = LaneSet(frame.stamp_ns, CAMERA, ())
            for role, fields in (("lanes", lanes_fields(lanes, "front")), ("image", image_fields(frame, "front"))):
                senders[role].publish(build_message(named[role].type, fields))
            while len(scenes) <= index:
                assert time.monotonic() < deadline_s
                assert not [node.last_words() for node in nodes if node.process.poll() is not None]
                executor.spin_once(0.1)
            if found := finder.see(Batch([frame], [CAMERA], 0)):
                fusion.add_detections(found)
            expected = [(each.id, each.label, pytest.approx(each.x)) for each in fusion.process(lanes).objects]
            assert [(each.id, each.label, each.x) for each in read_scene(scenes[index]).objects] == expected
    finally:
        stop_all(nodes)
        executor.shutdown()
    assert [len(scene.objects) for scene in scenes] == [0, 0, 1, 1]


def test_the_default_detector_finds_the_car_beside_us_on_a_real_drive(lanestack, shared):
    from huggingface_hub import try_to_load_from_cache

    if not isinstance(try_to_load_from_cache(DEFAULT_MODEL, "model.safetensors"), str):
        pytest.skip(f"needs {DEFAULT_MODEL}, which a first run downloads")
    drive = shared / "data/drives/kitti_0013"
    run = lanestack("run", drive, "--in-process", "--frames", 5, "--detector", "auto", HF_HUB_OFFLINE="1").finish()
    assert [each["class"] for each in run.frames()[-1]["objects"] if each["x"] < 12 and -6 < each["y"] < -2] == ["car"]
    assert (run.summary()["frames_with_objects"], len(run.recorded("/perception/detections"))) == (5, 3)
