import dataclasses
import math
from types import SimpleNamespace

import numpy as np
import pytest

from bev_fusion.markers import scene_markers
from lanestack_core.camera import Camera, mount
from lanestack_core.errors import InputError
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.raw import RawFormat
from lanestack_core.ros.camera_info import camera_info_fields, read_camera_info
from lanestack_core.ros.lanes import lanes_fields, read_lanes
from lanestack_core.ros.markers import line_marker, marker_array_fields, text_marker
from lanestack_core.ros.odometry import TfOdometry, odometry_fields, read_odometry
from lanestack_core.ros.scene import read_scene, scene_fields
from lanestack_core.ros.trajectory import path_fields, read_trajectory, trajectory_fields
from lanestack_core.scene import Grid, Line, RoadUser, Scene
from lanestack_core.scene import Lane as GraphLane
from lanestack_core.trajectory import Trajectory
from lanestack_core.transform_tree import TransformTree

STAMP_NS = 1_317_042_651_168_593_664
LENS = Lens(64, 48, 50.5, 51, 32, 24, "equidistant", (0.1, 0.01, 0, 0))
CAMERA = Camera("front", LENS, mount(2, 0.1, 1.5, 0.01, 0.05), RawFormat(12, "high", 64, ((10, 10), (4095, 9000))))
EGO = Odometry(STAMP_NS, Pose.from_euler(1, 2, 0, yaw=3), 12.5, -0.1)
POINTS = np.array([[1.0, 2.0], [3.5, 4.25]])
PLAN = Trajectory(STAMP_NS, "degraded", "one line", *np.arange(21).reshape(7, 3) / 10)


def assert_same(read, written):
    if dataclasses.is_dataclass(written):
        for field in dataclasses.fields(written):
            assert_same(getattr(read, field.name), getattr(written, field.name))
    elif isinstance(written, tuple):
        for pair in zip(read, written, strict=True):
            assert_same(*pair)
    elif isinstance(written, np.ndarray | float):
        assert read == pytest.approx(written, abs=1e-12)
    else:
        assert read == written


@pytest.mark.parametrize("lanes", [(), (Lane(0.9, POINTS), Lane(0.4, POINTS + 1))])
def test_lanes_carry_their_whole_camera(send, lanes):
    written = LaneSet(STAMP_NS, dataclasses.replace(CAMERA, mount_assumed=True), lanes, "a fault")
    assert_same(read_lanes(send("lanestack_msgs/msg/LaneArray", lanes_fields(written, "optical"))), written)


def test_scene(send):
    grid = Grid(np.array([[0, 100, -1], [-1, 0, 0]], np.int8), 0.1, (-5.0, -2.0))
    line = Line(3, POINTS, np.array([0.1, 0.2]), 0.8, 0.25)
    truck = RoadUser(700, "truck", 20.0, -3.0, 0.5, 9.0, 2.5, 3.0, 8.0, 1.0, 0.5)
    written = Scene(STAMP_NS, EGO, "measured", (line,), grid, (truck,))
    message = send("lanestack_msgs/msg/Scene", scene_fields(written))
    assert_same(read_scene(message), written)
    assert message.objects[0].classification[0].label == message.objects[0].classification[0].TRUCK


def test_scene_with_a_lane_graph_and_scenery(send):
    facts = {"left_marking": "dashed", "right_marking": "kerb", "turn": "left", "control": "signal", "signal": "amber"}
    lanes = (
        GraphLane(2**40, POINTS, np.array([1.5, 1.75]), (0, 9), 0, 8, speed_limit_mps=13.9, **facts),
        GraphLane(0, POINTS + 1, np.ones(2), kind="crossing"),
    )
    heights = Grid(np.array([[0, 100, -1], [7, 0, 0]], np.int8), 0.4, (-40.0, -60.0))
    bare = Scene(STAMP_NS, EGO, "measured", (), dataclasses.replace(heights, resolution_m=0.1))
    written = dataclasses.replace(bare, lanes=lanes, route=(2**40, 9), occupancy=heights)
    message = send("lanestack_msgs/msg/Scene", scene_fields(written))
    assert_same(read_scene(message), written)

    earlier = ("header", "ego", "odometry_state", "lines", "objects", "drivable", "drivable_resolution_m")
    assert_same(read_scene(SimpleNamespace(**{name: getattr(message, name) for name in earlier})), bare)

    markers = send("visualization_msgs/msg/MarkerArray", scene_markers(written)).markers
    assert [marker.ns for marker in markers[1:]] == ["route", "stop_lines", "stop_lines", "lanes"]
    assert markers[3].text == "amber"
    assert np.mean([(point.x, point.y) for point in markers[2].points], axis=0) == pytest.approx(POINTS[-1])


def test_trajectory(send):
    message = send("lanestack_msgs/msg/Trajectory", trajectory_fields(PLAN, wheelbase_m=2.0))
    assert_same(read_trajectory(message), PLAN)
    assert message.points[0].front_wheel_angle_rad == pytest.approx(math.atan(2.0 * PLAN.curvature[0]))
    assert [pose.pose.position.y for pose in send("nav_msgs/msg/Path", path_fields(PLAN)).poses] == PLAN.y.tolist()


def test_markers_replace_the_last_ones(send):
    shapes = [line_marker(POINTS, 0.2, (1, 1, 1, 1)), text_marker("3", 1, 2, (1, 1, 1, 1))]
    clear, line, text = send("visualization_msgs/msg/MarkerArray", marker_array_fields(STAMP_NS, shapes)).markers
    assert (clear.action, line.type, text.type) == (clear.DELETEALL, line.LINE_STRIP, text.TEXT_VIEW_FACING)
    assert (line.points[1].y, text.text, len({clear.id, line.id, text.id})) == (4.25, "3", 3)


def test_camera_info(send):
    def read(camera, **changes):
        return read_camera_info(send("sensor_msgs/msg/CameraInfo", camera_info_fields(0, camera) | changes), "bag")

    assert read(CAMERA) == LENS
    assert read(CAMERA, d=[], distortion_model="") == Lens(64, 48, 50.5, 51, 32, 24)
    assert read(Camera.with_assumptions("front", 64, 48)) is None
    with pytest.raises(InputError, match="unknown distortion model 'omni'"):
        read(CAMERA, distortion_model="omni")
    with pytest.raises(InputError, match="not finite"):
        read(CAMERA, k=[math.nan] * 9)


def test_odometry_of_another_frame_is_moved_to_base_link(send):
    tree = TransformTree()
    tree.add("base_link", "imu", Pose.from_euler(y=1, yaw=math.pi))
    of_imu = Odometry(STAMP_NS, Pose.from_euler(x=5, y=1, yaw=math.pi), -9.5, 0.5)
    message = send("nav_msgs/msg/Odometry", odometry_fields(of_imu) | {"child_frame_id": "imu"})
    assert_same(read_odometry(message, tree), Odometry(STAMP_NS, Pose.from_euler(x=5), 10.0, 0.5))


def test_odometry_without_a_usable_pose_is_none(send):
    fields = odometry_fields(EGO)
    fields["pose"]["pose"]["position"]["x"] = math.nan
    assert read_odometry(send("nav_msgs/msg/Odometry", fields)) is None


def test_transforms_below_odom_give_speed_and_yaw_rate():
    tree = TransformTree()
    tree.add("base_footprint", "base_link", Pose())
    odometry = TfOdometry(tree)
    assert odometry.add(0, "odom", "base_footprint", Pose()) is None
    assert odometry.add(10**7, "odom", "another_robot", Pose()) is None
    sample = odometry.add(10**8, "odom", "base_footprint", Pose.from_euler(x=1.2, yaw=0.01))
    assert (sample.speed_mps, sample.yaw_rate_radps) == pytest.approx((12, 0.1))
