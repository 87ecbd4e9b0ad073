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

_MAX_MIB = 100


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


class _Builder(ElementTree.TreeBuilder):
    def doctype(self, *_: object) -> None:
        raise ValueError("it has a DOCTYPE, whose entities could expand without bound")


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
    try:
        if path.stat().st_size > _MAX_MIB * 2**20:
            raise InputError(path, f"is larger than {_MAX_MIB} MiB")
        root = ElementTree.parse(path, ElementTree.XMLParser(target=_Builder())).getroot()
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(path, f"is not a CommonRoad scenario in XML: {error}") from error
    if root.tag != "commonRoad":
        raise InputError(path, f"holds <{root.tag}>, not a scenario's <commonRoad>")
    return root
