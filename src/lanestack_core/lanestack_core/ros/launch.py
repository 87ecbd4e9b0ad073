"""The graph as actions of ROS 2's launch system."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown
from launch.substitutions import FindExecutable
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from lanestack_core.errors import InputError
from lanestack_core.graph import CAMERA, LANES, MINER, RECORDER, SIMULATOR, Graph, NodeSpec
from lanestack_core.health.restarts import BAD_INPUT, Restarts, restart_notice
from lanestack_core.ros.launch_arguments import (
    ARGUMENTS,
    Argument,
    Given,
    file_argument,
    launch_graph,
    recorder_command,
)
from lanestack_core.ros.transport import segment_sweeper, transport_environment

Build = Callable[[Given], tuple[Graph, list[str]]]

_TO_CLOSE_A_RECORDING_S = "60"  # launch's own 5 s can cut off a bag on an SD card


def stack_description(default_source: str | None, use_sim_time: bool) -> Any:
    """The nodes with their launch arguments. Without a default, a source is required."""

    def graph_and_recorder(given: Given) -> tuple[Graph, list[str]]:
        graph = launch_graph(given, default_source or "")
        return graph, recorder_command(given, graph)

    return description(ARGUMENTS, graph_and_recorder, use_sim_time, ["source"] if default_source is None else [])


def description(
    arguments: Mapping[str, Argument], build: Build, use_sim_time: bool, required: Sequence[str] = ()
) -> Any:
    """`build` gives the graph, and the recorder's command if there is one. `params` and `rviz` must be arguments."""
    declared = [
        DeclareLaunchArgument(
            name,
            default_value=None if name in required else argument.default,
            description=argument.description,
            choices=argument.choices,
        )
        for name, argument in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions, args=[build, use_sim_time])])


def _actions(context: Any, build: Build, use_sim_time: bool) -> list[Any]:
    """Whatever is missing is found here, before a process starts."""
    given = context.launch_configurations
    graph, recorder = build(given)
    shared: list[Any] = [{"use_sim_time": use_sim_time}]
    if params := file_argument(given, "params"):
        if not Path(params).is_file():  # launch would only warn, and drive with the defaults
            raise InputError(params, "no such file")
        shared.append(params)
    nodes = [node for node in graph.nodes(with_recorder=bool(recorder)) if node.name != RECORDER]
    actions = [_node(node, shared, Restarts()) for node in nodes]
    if recorder:
        command = [FindExecutable(name=recorder[0]).perform(context), *recorder[1:]]
        actions.append(_recorder(command, Restarts() if graph.pacing == "live" else None))
    if given["rviz"] == "true":
        actions.append(_rviz(use_sim_time))
    return actions


def _node(node: NodeSpec, shared_parameters: list[Any], restarts: Restarts, notice: str = "") -> Any:
    """It is restarted when it ends, unless the drive has ended with it or its input is bad. Then all nodes end.

    The car goes on without a miner that keeps dying.
    """
    sweep = segment_sweeper()

    def on_exit(event: Any, context: Any) -> Any:
        sweep()
        if context.is_shutdown:
            return None
        status, pacing = event.returncode, node.parameters["pacing"]
        drive_has_ended = node.name == SIMULATOR or (node.name == CAMERA and pacing != "live" and status == 0)
        if drive_has_ended or not restarts.allow(status, time.monotonic()):
            return None if node.name == MINER and restarts.count else Shutdown(reason=f"{node.name} ended")
        return _node(node, shared_parameters, restarts, restart_notice(node.name, status))

    # With a stated type, a file named 2024 stays text.
    given = node.parameters | {"restarted": notice}
    own = {name: ParameterValue(value, value_type=type(value)) for name, value in given.items()}
    return Node(
        package=node.package,
        executable=node.name,
        parameters=[own, *shared_parameters],
        remappings=node.remappings,
        additional_env=transport_environment(),
        output="screen",
        on_exit=on_exit,
    )


def _recorder(command: list[str], restarts: Restarts | None) -> Any:
    """A file's run ends with its recorder. A car's goes on, and a new recorder writes into a subfolder."""

    def on_exit(event: Any, context: Any) -> Any:
        if context.is_shutdown:
            return None
        if restarts is None or (event.returncode == BAD_INPUT and not restarts.count):
            return Shutdown(reason=f"{RECORDER} ended")
        return _recorder(command, restarts) if restarts.allow(event.returncode, time.monotonic()) else None

    subfolder = f"/part-{restarts.count + 1}" if restarts and restarts.count else ""
    return ExecuteProcess(
        cmd=[word + subfolder if word.startswith("--out=") else word for word in command],
        name=RECORDER,
        sigterm_timeout=_TO_CLOSE_A_RECORDING_S,
        output="screen",
        on_exit=on_exit,
    )


def _rviz(use_sim_time: bool) -> Any:
    get_package_share_directory("rviz2")  # raises where it is not installed
    layout = Path(get_package_share_directory(LANES), "config", "lanestack.rviz")
    return Node(
        package="rviz2", executable="rviz2", arguments=["-d", str(layout)], parameters=[{"use_sim_time": use_sim_time}]
    )
