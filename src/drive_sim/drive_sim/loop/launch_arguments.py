"""The arguments of sim.launch.py, and the graph that they ask for. Nothing here needs ROS."""

from pydantic import ValidationError

from drive_sim.loop.episode import EpisodeSettings
from drive_sim.loop.graph import SimGraph
from lanestack_core.errors import InputError
from lanestack_core.graph import LANES, Parameters
from lanestack_core.ros import launch_arguments
from lanestack_core.ros.launch_arguments import Argument, Given, file_argument

_FLAG = ["true", "false"]
_SETTINGS = EpisodeSettings.model_fields

ARGUMENTS = {
    **{
        name: Argument(str(_SETTINGS[name].description), str(_SETTINGS[name].default))
        for name in ("suite", "seed", "rig", "vehicle", "rate_hz", "scale", "distance_m")
    },
    "perception": Argument("truth gives the planner the true scene.", "cameras", ["cameras", "truth"]),
    "all_cameras": Argument("Draw every camera, though the stack reads only the front one.", "false", _FLAG),
    "realtime": Argument("false lets simulated time run faster than the clock.", "true", _FLAG),
    **{
        name: launch_arguments.ARGUMENTS[name]
        for name in ("model", "device", "engine", "params", "clips", "shadow_model", "rviz")
    },
}


def sim_graph(given: Given) -> SimGraph:
    try:
        episode = EpisodeSettings.model_validate({name: file_argument(given, name) for name in _SETTINGS})
    except ValidationError as error:
        raise InputError(str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"]) from error
    lanes = {name: file_argument(given, name) for name in ("model", "device", "engine")}
    truth, realtime = given["perception"] == "truth", given["realtime"] == "true"
    if truth and given["clips"]:
        raise InputError("clips", "the miner reads the lanes, so it needs perception:=cameras")
    stages: dict[str, Parameters] = {LANES: {**lanes}, **launch_arguments.miner_settings(given)}
    graph = SimGraph.of(episode, "truth" if truth else "cameras", stages, realtime=realtime)
    graph.check()
    return graph
