import pytest

from drive_sim.loop.launch_arguments import ARGUMENTS, sim_graph
from lanestack_core.errors import InputError


def wiring(**given):
    graph = sim_graph({name: argument.default for name, argument in ARGUMENTS.items()} | given)
    return {node.name: dict(node.remappings) for node in graph.nodes()}


def test_the_simulator_and_the_follower_close_the_loop():
    nodes = wiring(all_cameras="true")
    assert set(nodes) == {"drive_sim", "lane_perception", "bev_fusion", "planner", "follower"}
    assert nodes["follower"]["~/output/command"] == nodes["drive_sim"]["~/input/command"] == "/control/command"
    assert nodes["drive_sim"]["~/output/front_wide/image"] == "/camera/front_wide/image_raw"
    assert set(wiring(perception="truth")) == {"drive_sim", "planner", "follower"}


@pytest.mark.parametrize(("name", "value"), [("seed", "-1"), ("scale", "3"), ("rate_hz", "fast"), ("suite", "suite")])
def test_a_wrong_argument_is_named_before_a_node_starts(name, value):
    with pytest.raises(InputError, match=f"^{name}: "):
        wiring(**{name: value})
