"""The stack at the wheel of a simulated car, on the simulator's clock. It ends with the episode."""

from launch import LaunchDescription

from drive_sim.loop.launch_arguments import ARGUMENTS, sim_graph
from lanestack_core.ros.launch import description


def generate_launch_description() -> LaunchDescription:
    return description(ARGUMENTS, lambda given: (sim_graph(given), []), use_sim_time=True)
