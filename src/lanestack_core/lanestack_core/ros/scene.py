"""A `Scene` as `lanestack_msgs/Scene`, and its grids as `nav_msgs/OccupancyGrid`."""

import math
from dataclasses import replace

import numpy as np

from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.geometry import flat_pose_fields, header_fields, read_time, read_vector, read_yaw, time_fields
from lanestack_core.ros.odometry import odometry_fields, read_odometry
from lanestack_core.scene import Grid, Lane, Line, PredictedPath, RoadUser, Scene

# In the order of ObjectClassification's constants.
_LABELS = ("unknown", "car", "truck", "bus", "trailer", "motorcycle", "bicycle", "pedestrian")
_LANE_FACTS = ("left_marking", "right_marking", "speed_limit_mps", "kind", "turn", "control")
_STANDING_M = 0.05
_NO_GRID = Grid(np.zeros((0, 0), np.int8), 0.0, (0.0, 0.0))


def scene_fields(scene: Scene) -> Fields:
    occupancy = scene.occupancy or _NO_GRID
    return {
        "header": header_fields(scene.stamp_ns),
        "ego": odometry_fields(scene.ego),
        "odometry_state": scene.odometry_state,
        "lines": [_line_fields(line) for line in scene.lines],
        "objects": [_object_fields(user) for user in scene.objects],
        "drivable": occupancy_fields(scene),
        "drivable_resolution_m": scene.drivable.resolution_m,
        "lanes": [_lane_fields(lane) for lane in scene.lanes],
        "route": np.array(scene.route, np.int64),
        "occupancy": _grid_fields(scene.stamp_ns, occupancy),
        "occupancy_resolution_m": occupancy.resolution_m,
    }


def occupancy_fields(scene: Scene) -> Fields:
    """The drivable area."""
    return _grid_fields(scene.stamp_ns, scene.drivable)


def _grid_fields(stamp_ns: int, grid: Grid) -> Fields:
    rows, columns = grid.cells.shape
    origin = flat_pose_fields(*grid.origin_m)
    return {
        "header": header_fields(stamp_ns),
        "info": {"resolution": grid.resolution_m, "width": columns, "height": rows, "origin": origin},
        "data": grid.cells.ravel(),
    }


def read_scene(message: Message) -> Scene:
    stamp_ns = read_time(message.header.stamp)
    scene = Scene(
        stamp_ns,
        read_odometry(message.ego) or Odometry(stamp_ns, Pose(), message.ego.twist.twist.linear.x),
        message.odometry_state,
        tuple(map(_read_line, message.lines)),
        _read_grid(message.drivable, message.drivable_resolution_m),
        tuple(map(_read_object, message.objects)),
    )
    if not hasattr(message, "lanes"):  # a bag holds its own definition, which may be an earlier one
        return scene
    resolution_m = message.occupancy_resolution_m
    return replace(
        scene,
        lanes=tuple(map(_read_lane, message.lanes)),
        route=tuple(map(int, message.route)),
        occupancy=_read_grid(message.occupancy, resolution_m) if resolution_m else None,
    )


def _read_grid(message: Message, resolution_m: float) -> Grid:
    info = message.info
    cells = np.frombuffer(message.data, np.int8).reshape(info.height, info.width)
    return Grid(cells, resolution_m, (info.origin.position.x, info.origin.position.y))


def _lane_fields(lane: Lane) -> Fields:
    x, y = lane.centre.T
    return {
        "id": lane.id,
        "x": x,
        "y": y,
        "half_width_m": lane.half_width_m,
        "successors": np.array(lane.successors, np.int64),
        "left_neighbour": np.array([] if lane.left_neighbour is None else [lane.left_neighbour], np.int64),
        "right_neighbour": np.array([] if lane.right_neighbour is None else [lane.right_neighbour], np.int64),
        "signal": lane.signal or "",
        **{name: getattr(lane, name) for name in _LANE_FACTS},
    }


def _read_lane(message: Message) -> Lane:
    return Lane(
        message.id,
        np.column_stack([message.x, message.y]),
        np.array(message.half_width_m),
        tuple(map(int, message.successors)),
        next(map(int, message.left_neighbour), None),
        next(map(int, message.right_neighbour), None),
        signal=message.signal or None,
        **{name: getattr(message, name) for name in _LANE_FACTS},
    )


def _line_fields(line: Line) -> Fields:
    x, y = line.points.T
    return {
        "id": line.id,
        "x": x,
        "y": y,
        "sigma_m": line.sigma_m,
        "confidence": line.confidence,
        "unseen_s": line.unseen_s,
    }


def _read_line(line: Message) -> Line:
    return Line(line.id, np.column_stack([line.x, line.y]), np.array(line.sigma_m), line.confidence, line.unseen_s)


def _object_fields(user: RoadUser) -> Fields:
    own_velocity = Pose.from_euler(yaw=-user.yaw).apply(np.array([user.vx, user.vy, 0]))
    return {
        "object_id": {"uuid": list(user.id.to_bytes(16, "big"))},
        "existence_probability": user.confidence,
        "classification": [{"label": _LABELS.index(user.label) if user.label in _LABELS else 0, "probability": 1}],
        "kinematics": {
            "initial_pose_with_covariance": {"pose": flat_pose_fields(user.x, user.y, user.yaw, user.height / 2)},
            "initial_twist_with_covariance": {"twist": {"linear": dict(zip("xyz", own_velocity, strict=True))}},
            "predicted_paths": [_path_fields(path, user) for path in user.paths],
        },
        "shape": {"dimensions": {"x": user.length, "y": user.width, "z": user.height}},
    }


def _read_object(message: Message) -> RoadUser:
    pose, size = message.kinematics.initial_pose_with_covariance.pose, message.shape.dimensions
    own_velocity = read_vector(message.kinematics.initial_twist_with_covariance.twist.linear)
    vx, vy, _ = Pose.from_euler(yaw=read_yaw(pose)).apply(own_velocity)
    return RoadUser(
        id=int.from_bytes(bytes(message.object_id.uuid), "big"),
        label=_LABELS[message.classification[0].label],
        x=pose.position.x,
        y=pose.position.y,
        yaw=read_yaw(pose),
        length=size.x,
        width=size.y,
        height=size.z,
        vx=vx,
        vy=vy,
        confidence=message.existence_probability,
        paths=tuple(map(_read_path, message.kinematics.predicted_paths)),
    )


def _path_fields(path: PredictedPath, user: RoadUser) -> Fields:
    """Each pose faces the way that it came, or as the last one did if it has hardly moved."""
    poses, yaw, points = [], user.yaw, path.points.tolist()
    for (x_before, y_before), (x, y) in zip(points[:1] + points, points, strict=False):
        if math.hypot(x - x_before, y - y_before) > _STANDING_M:
            yaw = math.atan2(y - y_before, x - x_before)
        poses.append(flat_pose_fields(x, y, yaw, user.height / 2))
    return {"path": poses, "time_step": time_fields(round(path.step_s * 1e9)), "confidence": path.probability}


def _read_path(message: Message) -> PredictedPath:
    points = np.array([(pose.position.x, pose.position.y) for pose in message.path]).reshape(-1, 2)
    return PredictedPath(points, read_time(message.time_step) / 1e9, message.confidence)
