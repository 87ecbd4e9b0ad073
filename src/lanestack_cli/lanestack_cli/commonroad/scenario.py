"""A scenario file, in the format 2018b or 2020a."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from xml.etree import ElementTree

from drive_sim.maps.files.commonroad_mending import mend
from drive_sim.maps.files.elements import MapError, number
from lanestack_cli.commonroad.obstacles import Recording, read_recording
from lanestack_cli.commonroad.problem import Problem, read_problem
from lanestack_cli.commonroad.roads import Roads, read_roads
from lanestack_core.errors import InputError
from lanestack_core.xml_file import read_xml


@dataclass(frozen=True, eq=False)
class Scenario:
    """`flaws` are those of the map that were passed over."""

    id: str
    version: str
    step_s: float
    roads: Roads
    recording: Recording
    problem: Problem
    flaws: tuple[str, ...] = ()


def read_scenario(path: str | PathLike[str]) -> Scenario:
    root = _parse(Path(path))
    try:
        if not (id := root.get("benchmarkID", "").strip()):
            raise MapError(root, "has no benchmarkID, by which a solution names its scenario")
        step_s = number(root, "timeStepSize", root.get("timeStepSize"), 0.001, 5)
        flaws = tuple(mend(root))
        roads = read_roads(root)
        problem = read_problem(root, roads)
        return Scenario(id, root.attrib["commonRoadVersion"], step_s, roads, read_recording(root), problem, flaws)
    except MapError as error:
        raise InputError(path, str(error)) from error


def _parse(path: Path) -> ElementTree.Element:
    root = read_xml(path, "a CommonRoad scenario in XML")
    if root.tag != "commonRoad":
        raise InputError(path, f"holds <{root.tag}>, not a scenario's <commonRoad>")
    return root
