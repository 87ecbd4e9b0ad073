"""The scene for RViz."""

from collections.abc import Iterator

import numpy as np

from bev_fusion.objects.markers import road_user_markers
from lanestack_core.lane_outline import borders, stop_line
from lanestack_core.ros import Fields
from lanestack_core.ros.markers import line_marker, marker_array_fields, text_marker
from lanestack_core.scene import Lane, Scene

_SEEN, _REMEMBERED = (1.0, 1.0, 1.0), (1.0, 0.7, 0.2)
_LANE, _ROUTE, _CROSSING = (0.55, 0.6, 0.7, 0.6), (0.35, 0.6, 1.0, 0.9), (0.9, 0.9, 0.9, 0.7)


def scene_markers(scene: Scene) -> Fields:
    """Each line with its id, fainter where confidence is lower. Then the lane graph and the road users."""
    markers = []
    for line in scene.lines:
        colour = (*(_REMEMBERED if line.unseen_s > 0 else _SEEN), 0.3 + 0.7 * line.confidence)
        x, y = line.points[0]
        markers += [line_marker(line.points, 0.15, colour), text_marker(str(line.id), x, y, colour)]
    for lane in scene.lanes:
        markers += _lane_markers(lane, lane.id in scene.route)
    for user in scene.objects:
        markers += road_user_markers(user)
    return marker_array_fields(scene.stamp_ns, markers)


def _lane_markers(lane: Lane, on_route: bool) -> Iterator[Fields]:
    """In namespaces, which RViz can hide one by one."""
    if lane.kind == "crossing":
        left, right = borders(lane)
        yield line_marker(np.concatenate([left, right[::-1], left[:1]]), 0.15, _CROSSING) | {"ns": "lanes"}
    elif on_route:
        yield line_marker(lane.centre, 0.4, _ROUTE) | {"ns": "route"}
    else:
        yield line_marker(lane.centre, 0.12, _LANE) | {"ns": "lanes"}
    if line := stop_line(lane):
        ends, colour = line
        x, y = ends.mean(axis=0)
        yield line_marker(ends, 0.5, (*colour, 1.0)) | {"ns": "stop_lines"}
        yield text_marker(lane.signal or lane.control, x, y, (*colour, 1.0)) | {"ns": "stop_lines"}
