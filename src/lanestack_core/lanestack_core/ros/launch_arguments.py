"""The launch files' arguments, and what they ask for. Nothing here needs ROS."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from lanestack_core.errors import InputError
from lanestack_core.graph import DETECTOR, FUSION, LANES, MINER, Graph, Parameters, detector_parameters
from lanestack_core.rig import load_rig

Given = Mapping[str, str]
_FLAG = ["true", "false"]


@dataclass(frozen=True)
class Argument:
    description: str
    default: str = ""
    choices: list[str] | None = None


ARGUMENTS = {
    "source": Argument("A camera device, a GStreamer pipeline, a driver's image topic, a bag, a video or a folder"),
    "rig": Argument("Rig file, if not camera_info and /tf_static. It may name the cameras' sources"),
    "vehicle": Argument("Vehicle file"),
    "model": Argument("Lane model, if not the starter"),
    "bev_model": Argument("BEV model: starter, or a file from `lanestack train bev`"),
    "detector": Argument("Finds vehicles and people: auto, a folder, a name on the model hub, or none", "none"),
    "device": Argument("Where lanes are found.", "auto", ["auto", "cpu", "cuda"]),
    "engine": Argument("What runs the network on a GPU.", "auto", ["auto", "tensorrt", "cudnn"]),
    "topic": Argument("The image topic, in a bag with several"),
    "realtime": Argument("false takes every frame of a file.", "true", _FLAG),
    "params": Argument("ROS parameter file for the stages' settings"),
    "record": Argument("A new folder for the results of `lanestack run`, or true for one in out/", "false"),
    "bag": Argument("A recording has the bag drive/.", "true", _FLAG),
    "overlay": Argument("A recording has overlay.mp4, encoded on the CPU.", "false", _FLAG),
    "clips": Argument("A folder for the seconds around each trigger. It starts the miner"),
    "shadow_model": Argument("A second lane model, which the miner compares with the first"),
    "rviz": Argument("Start RViz.", "false", _FLAG),
}


def file_argument(given: Given, name: str) -> str:
    """A shell leaves the ~ of `rig:=~/rig.yaml` as it is."""
    return os.path.expanduser(given[name])  # noqa: PTH111 (pathlib would rewrite a pipeline's //)


def launch_graph(given: Given, default_source: str) -> Graph:
    """`default_source` is for when neither the arguments nor the rig name one."""
    source, rig = file_argument(given, "source"), file_argument(given, "rig")
    lanes = {"model": file_argument(given, "model"), "device": given["device"], "engine": given["engine"]}
    detector = detector_parameters(file_argument(given, "detector"), given["device"])
    bev = {"bev_model": file_argument(given, "bev_model"), "bev_device": given["device"]} if given["bev_model"] else {}
    return Graph(
        source if source or load_rig(rig).front.source else default_source,
        rig=rig,
        vehicle=file_argument(given, "vehicle"),
        bag_topic=given["topic"],
        realtime=given["realtime"] == "true",
        stage_settings={LANES: {**lanes}, DETECTOR: detector, FUSION: {**bev}, **miner_settings(given)},
    )


def miner_settings(given: Given) -> dict[str, Parameters]:
    """Its entry in a graph's `stage_settings`, if clips are asked for."""
    folder, shadow = file_argument(given, "clips"), file_argument(given, "shadow_model")
    if shadow and not folder:
        raise InputError("shadow_model", "runs in the miner: pass clips:=FOLDER too")
    return {MINER: {"folder": folder, "shadow_model": shadow, "device": given["device"]}} if folder else {}


def recorder_command(given: Given, graph: Graph) -> list[str]:
    """Empty unless a recording is asked for. The recorder stands above this package, so it is run as a command."""
    record = file_argument(given, "record")
    if record.lower() in ("false", ""):
        return []
    folder = Path("out", time.strftime("%Y-%m-%d_%H-%M-%S")) if record.lower() == "true" else Path(record)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(folder, "is in use: record to a new folder, or pass record:=true")
    return [
        *("lanestack", "run", "--attach", f"--out={folder}"),
        *(f"--rig={graph.rig}", f"--vehicle={graph.vehicle}", f"--topic={graph.bag_topic}"),
        *(["--realtime"] if graph.realtime else []),
        "--record" if given["bag"] == "true" else "--no-record",
        "--overlay" if given["overlay"] == "true" else "--no-overlay",
        *(["--", graph.source] if graph.source else []),
    ]
