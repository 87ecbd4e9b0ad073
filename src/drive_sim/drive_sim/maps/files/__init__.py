"""Lane graphs from map files."""

from os import PathLike

from drive_sim.maps.files.commonroad import read_commonroad
from drive_sim.maps.files.elements import MapError
from drive_sim.maps.files.lanelet2 import read_lanelet2
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet
from lanestack_core.xml_file import read_xml

_READERS = {"osm": read_lanelet2, "commonRoad": read_commonroad}


def load(path: str | PathLike[str]) -> list[Lanelet]:
    """The lanelets of a Lanelet2 map or a CommonRoad scenario, by rising id. The content tells which it is."""
    root = read_xml(path, "XML, as Lanelet2 and CommonRoad maps are")
    if root.tag not in _READERS:
        raise InputError(path, f"holds <{root.tag}>, not Lanelet2's <osm> or CommonRoad's <commonRoad>")
    try:
        lanelets = _READERS[root.tag](root)
    except MapError as error:
        raise InputError(path, str(error)) from error
    if not any(lanelet.kind == "road" for lanelet in lanelets):
        hint = ": Lanelet2 has relations of type=lanelet, which OpenStreetMap lacks" if root.tag == "osm" else ""
        raise InputError(path, f"holds no lanelet for cars{hint}")
    return sorted(lanelets, key=lambda lanelet: lanelet.id)
