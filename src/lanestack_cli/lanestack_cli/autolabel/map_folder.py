"""The files of a map."""

from pathlib import Path

from data_engine.mapping.lanelet2_file import write_lanelet2
from data_engine.mapping.vector_map import MAP_FILE, VectorMap
from lanestack_cli.autolabel.picture import write_picture
from lanestack_core import polyline

MAP_FILES = (MAP_FILE, "map.osm", "map.png")


def write_map(vector_map: VectorMap, folder: Path) -> dict[str, object]:
    """Returns what it holds, in figures."""
    archive, lanelet2, picture = (folder / name for name in MAP_FILES)
    vector_map.save(archive)
    write_lanelet2(vector_map, lanelet2)
    write_picture(vector_map, picture)
    return {
        "lines": len(vector_map.lines),
        "line_km": round(sum(float(polyline.stations(line.points[:, :2])[-1]) for line in vector_map.lines) / 1000, 3),
        "lanelets": len(vector_map.lanelets),
        "lane_km": round(sum(lanelet.length_m for lanelet in vector_map.lanelets) / 1000, 3),
    }
