"""The scene and the plan in Rerun. All is logged in every frame, so that what has gone is cleared."""

from collections.abc import Iterable, Sequence

import numpy as np
import rerun as rr

from lanestack_core.arrays import Array
from lanestack_core.drawing import LANE_COLOUR, STATUS_COLOURS, ribbon, road_user_colour
from lanestack_core.lane_outline import borders, stop_line
from lanestack_core.scene import DRIVABLE, Grid, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

CAR, SCENE, PLAN = "world/car", "world/car/scene", "world/car/plan"
_LANE, _ROUTE, _CROSSING = (140, 153, 178), (90, 153, 255), (230, 230, 230)
_ROAD, _OBSTACLE, _BODY = (58, 70, 90), (150, 156, 168), (238, 242, 246)
_ABOVE_THE_ROAD_M, _ROAD_M, _CAR_HEIGHT_M = 0.05, 0.02, 1.4


def log_car(stream: rr.RecordingStream, vehicle: Vehicle) -> None:
    stream.log("world", rr.ViewCoordinates.FLU, static=True)
    size = [vehicle.length_m, vehicle.width_m, _CAR_HEIGHT_M]
    corner = [-vehicle.rear_overhang_m, -vehicle.width_m / 2, 0]
    stream.log(f"{CAR}/body", rr.Boxes3D(mins=[corner], sizes=[size], colors=_BODY), static=True)


def log_scene(stream: rr.RecordingStream, scene: Scene) -> None:
    lanes = [lane for lane in scene.lanes if lane.kind != "crossing"]
    crossings = [borders(lane) for lane in scene.lanes if lane.kind == "crossing"]
    stops = list(filter(None, map(stop_line, scene.lanes)))
    paths = [(path, user) for user in scene.objects for path in user.paths]
    shapes = {
        "lines": _strips((line.points for line in scene.lines), 0.07, [LANE_COLOUR[::-1]]),
        "lane_graph/lanes": _strips((lane.centre for lane in lanes), 0.05, [_LANE]),
        "lane_graph/route": _strips((lane.centre for lane in lanes if lane.id in scene.route), 0.15, [_ROUTE]),
        "lane_graph/crossings": _strips((np.vstack([a, b[::-1], a[:1]]) for a, b in crossings), 0.06, [_CROSSING]),
        "lane_graph/stop_lines": _strips((ends for ends, _ in stops), 0.2, [colour for _, colour in stops]),
        "drivable": _blocks(scene.drivable, (scene.drivable.cells == DRIVABLE) * -_ROAD_M, _ROAD),
        "occupancy": _occupancy(scene.occupancy),
        "objects": _objects(scene.objects),
        "predictions": _strips(
            (path.points for path, _ in paths),
            [0.03 + 0.09 * path.probability for path, _ in paths],
            [road_user_colour(user.label)[::-1] for _, user in paths],
        ),
    }
    for name, shape in shapes.items():
        stream.log(f"{SCENE}/{name}", shape)
    stream.log("speed/car", rr.Scalars(scene.ego.speed_mps))


def log_plan(stream: rr.RecordingStream, plan: Trajectory, vehicle: Vehicle) -> None:
    sides = ribbon(plan, vehicle.width_m, np.inf) if len(plan.t) else ()
    stream.log(PLAN, _strips(sides, 0.08, [STATUS_COLOURS[plan.status][::-1]]))
    stream.log("status", rr.TextDocument(": ".join(filter(None, [plan.status, plan.reason]))))
    if len(plan.t):
        stream.log("speed/planned_in_2_s", rr.Scalars(np.interp(2.0, plan.t, plan.speed)))


def _strips(
    lines: Iterable[Array], radii_m: float | list[float], colours: Sequence[Sequence[float]]
) -> rr.LineStrips3D:
    raised = [np.column_stack([line, np.full(len(line), _ABOVE_THE_ROAD_M)]) for line in lines]
    return rr.LineStrips3D(raised, radii=radii_m, colors=colours)


def _objects(users: Sequence[RoadUser]) -> rr.Boxes3D:
    return rr.Boxes3D(
        centers=[(user.x, user.y, user.height / 2) for user in users],
        sizes=[(user.length, user.width, user.height) for user in users],
        quaternions=[(0, 0, np.sin(user.yaw / 2), np.cos(user.yaw / 2)) for user in users],
        colors=[road_user_colour(user.label)[::-1] for user in users],
        labels=[f"{user.label} {user.id}" for user in users],
        radii=0.04,
    )


def _occupancy(grid: Grid | None) -> rr.Boxes3D:
    return _blocks(grid, grid.cells.clip(0) / 10, _OBSTACLE) if grid else rr.Boxes3D(sizes=[])


def _blocks(grid: Grid, heights_m: Array, colour: tuple[int, int, int]) -> rr.Boxes3D:
    """One box for each run of cells along x that have the same height. A negative one lies under the ground."""
    rows, changes = np.nonzero(np.diff(np.pad(heights_m, ((0, 0), (1, 1))), axis=1))
    runs = np.flatnonzero(rows[:-1] == rows[1:])
    runs = runs[heights_m[rows[runs], changes[runs]] != 0]
    rows, starts, ends = rows[runs], changes[runs], changes[runs + 1]
    heights, (x, y), side_m = heights_m[rows, starts], grid.origin_m, grid.resolution_m
    return rr.Boxes3D(
        centers=np.column_stack([x + (starts + ends) / 2 * side_m, y + (rows + 0.5) * side_m, heights / 2]),
        sizes=np.column_stack([(ends - starts) * side_m, np.full(len(rows), side_m), np.abs(heights)]),
        colors=colour,
        fill_mode="solid",
    )
