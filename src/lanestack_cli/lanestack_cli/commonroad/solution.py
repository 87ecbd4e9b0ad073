"""A drive as the benchmark's solution file."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from lanestack_cli.commonroad.car import Car
from lanestack_cli.commonroad.scenario import Scenario
from lanestack_core.atomic_file import write_atomically

_HEADER = b'<?xml version="1.0" encoding="utf-8"?>\n<!-- Written by lanestack plan -->\n'


def write_solution(path: Path, scenario: Scenario, states: Sequence[Car]) -> None:
    """KS2 is the kinematic single-track model of the BMW 320i, and JB1 a cost function."""
    root = ElementTree.Element("CommonRoadSolution", benchmark_id=f"KS2:JB1:{scenario.id}:{scenario.version}")
    trajectory = ElementTree.SubElement(root, "ksTrajectory", planningProblem=str(scenario.problem.id))
    for car in states:
        state = ElementTree.SubElement(trajectory, "ksState")
        fields = {"x": car.x, "y": car.y, "steeringAngle": car.steering_rad, "velocity": car.speed_mps}
        for name, value in (fields | {"orientation": car.yaw, "time": car.step}).items():
            ElementTree.SubElement(state, name).text = str(value)
    ElementTree.indent(root)
    write_atomically(path, _HEADER + ElementTree.tostring(root, "utf-8") + b"\n")


def is_own_solution(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) == _HEADER
