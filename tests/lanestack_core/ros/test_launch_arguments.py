import re
from pathlib import Path

import pytest
from typer.main import get_command

from lane_perception.stage import LaneSettings
from lanestack_cli.main import app
from lanestack_core.errors import InputError
from lanestack_core.graph import LANES
from lanestack_core.ros.launch_arguments import ARGUMENTS, launch_graph, recorder_command

DRIVER = "/camera/front/image_raw"
PIPELINE = "rtspsrc location=rtsp://camera/main ! decodebin ! video/x-raw(memory:NVMM), width=1280"


def launched(**arguments):
    """The graph, and the recorder's arguments as `lanestack run` reads them."""
    given = {name: argument.default for name, argument in ARGUMENTS.items()} | arguments
    graph = launch_graph(given, DRIVER)
    command = recorder_command(given, graph)
    return graph, command and get_command(app).commands["run"].make_context("run", command[2:]).params


def test_by_default_a_driver_feeds_three_nodes_and_nothing_is_recorded():
    graph, recorder = launched()
    assert (graph.source, recorder) == (DRIVER, [])
    assert [node.name for node in graph.nodes()] == ["lane_perception", "bev_fusion", "planner"]


@pytest.mark.parametrize(
    ("camera", "source", "expected"),
    [("source: /dev/video0", "", ""), ("source: /dev/video0", "/dev/video1", "/dev/video1"), ("name: a", "", DRIVER)],
)
def test_the_source_comes_from_the_argument_or_else_the_rig(tmp_path, monkeypatch, camera, source, expected):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "rig.yaml").write_text(f"cameras:\n  - {camera}\n")
    graph, recorder = launched(rig="~/rig.yaml", source=source, record="~/drive")

    assert graph.source == recorder["source"] == expected
    assert graph.rig == recorder["rig"] == str(tmp_path / "rig.yaml")
    assert Path(recorder["out"]) == tmp_path / "drive"
    assert ("camera_ingest" in [node.name for node in graph.nodes()]) == (expected != DRIVER)


@pytest.mark.parametrize("source", [PIPELINE, "--frames", "my clip's $1.mp4"])
def test_a_source_reaches_the_recorder_as_it_was_typed(source):
    graph, recorder = launched(source=source, record="-drive 1", realtime="false", bag="false", overlay="true")
    assert graph.source == recorder["source"] == source
    assert str(recorder["out"]) == "-drive 1"
    assert [recorder[flag] for flag in ("attach", "realtime", "record", "overlay")] == [True, False, False, True]


@pytest.mark.parametrize("word", ["true", "True"])
def test_a_recording_without_a_name_is_named_by_the_time_and_has_the_bag(word):
    _, recorder = launched(record=word)
    assert re.fullmatch(r"out/\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d", str(recorder["out"]))
    assert (recorder["record"], recorder["overlay"]) == (True, False)


def test_an_earlier_recording_is_kept(tmp_path):
    assert launched(record=str(tmp_path))[1]
    (tmp_path / "summary.json").write_text("{}")
    for taken in (tmp_path, tmp_path / "summary.json"):
        with pytest.raises(InputError, match="is in use"):
            launched(record=str(taken))


@pytest.mark.parametrize("name", ["device", "engine"])
def test_the_choices_are_those_of_the_lane_node(name):
    assert ARGUMENTS[name].choices == LaneSettings.model_json_schema()["properties"][name]["enum"]
    choice = ARGUMENTS[name].choices[-1]
    [lanes] = [node for node in launched(**{name: choice})[0].nodes() if node.name == LANES]
    assert lanes.parameters[name] == choice
