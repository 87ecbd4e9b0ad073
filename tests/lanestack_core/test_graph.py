from pathlib import Path

import pytest
import yaml

from lanestack_core.errors import InputError
from lanestack_core.graph import Graph, is_topic


def wiring(graph):
    return {node.name: dict(node.remappings) for node in graph.nodes()}


def published(nodes):
    return {topic for node in nodes.values() for private, topic in node.items() if private.startswith("~/output/")}


def test_a_file_is_played_through_four_nodes_on_the_documented_topics():
    nodes = wiring(Graph("clip.mp4"))
    assert list(nodes) == ["camera_ingest", "lane_perception", "bev_fusion", "planner"]
    assert nodes["lane_perception"]["~/input/image"] == "/camera/front/image_raw"
    assert nodes["lane_perception"]["~/input/camera_info"] == "/camera/front/camera_info"
    assert nodes["bev_fusion"]["~/input/lanes"] == "/perception/lanes"
    assert nodes["planner"]["~/input/scene"] == "/bev/scene"
    assert nodes["planner"]["~/output/trajectory"] == "/planning/trajectory"


def test_a_driver_takes_the_camera_nodes_place():
    nodes = wiring(Graph("/usb_cam/image_raw/compressed"))
    assert "camera_ingest" not in nodes
    assert nodes["lane_perception"]["~/input/compressed_image"] == "/usb_cam/image_raw/compressed"
    assert nodes["lane_perception"]["~/input/camera_info"] == "/usb_cam/camera_info"


@pytest.mark.parametrize("path", ["clip", "/usr/no_such_drive", "/dev/video0", "/no_such_disk/clip.mp4"])
def test_a_mistyped_path_is_no_topic(path):
    assert not is_topic(path)


def test_rviz_shows_only_topics_that_the_graph_publishes():
    layout = yaml.safe_load((Path(__file__).parents[2] / "config" / "lanestack.rviz").read_text())
    shown = {each["Topic"]["Value"] for each in layout["Visualization Manager"]["Displays"] if "Topic" in each}
    assert {"/viz/overlay", "/viz/scene", "/viz/trajectory"} <= shown <= published(wiring(Graph("clip.mp4")))


@pytest.fixture
def rig(tmp_path):
    (tmp_path / "rig.yaml").write_text(
        "cameras: [{name: left, source: /side/image/compressed}, {name: front, source: /dev/video7},"
        " {name: rear, source: videotestsrc}, {name: spare}]"
    )
    return str(tmp_path / "rig.yaml")


def test_a_rig_that_names_sources_needs_no_other(rig):
    graph = Graph("", rig)
    assert graph.pacing == "live"
    assert [(feed.camera, feed.carrier) for feed in graph.feeds()] == [
        ("front", "frame"),
        ("left", "compressed_image"),
        ("rear", "frame"),
    ]
    camera, lanes = (wiring(graph)[name] for name in ("camera_ingest", "lane_perception"))
    assert camera["~/output/frame"] == lanes["~/input/frame"] == "/camera/front/frame"
    assert camera["~/output/rear/frame"] == lanes["~/input/rear/frame"] == "/camera/rear/frame"
    assert lanes["~/input/left/camera_info"] == "/side/camera_info"
    assert (lanes["~/output/lanes"], lanes["~/output/left/lanes"]) == ("/perception/lanes", "/perception/left/lanes")


def test_a_file_stands_for_the_front_camera_alone(rig):
    assert [feed.camera for feed in Graph("clip.mp4", rig).feeds()] == ["front"]


def test_a_rig_without_a_usable_source_is_refused(tmp_path):
    with pytest.raises(InputError, match="SOURCE: give one"):
        Graph("").nodes()
    (tmp_path / "rig.yaml").write_text("cameras: [{source: /usr/clip.mp4}]")
    with pytest.raises(InputError, match="is no V4L2 device"):
        Graph("", str(tmp_path / "rig.yaml")).nodes()
