"""The test plays a camera driver, with best-effort images, and odometry on /tf alone."""

import signal
import time
from collections import defaultdict
from dataclasses import replace

import pytest

from lanestack_core.camera import BODY_FROM_OPTICAL
from lanestack_core.graph import topics
from lanestack_core.pose import Pose
from lanestack_core.ros.camera_info import camera_info_fields
from lanestack_core.ros.geometry import read_tf, tf_fields
from lanestack_core.ros.images import image_fields
from lanestack_core.ros.messages import build_message, message_class

pytestmark = pytest.mark.ros

IMAGE = "/test_camera/image_raw"
TOPICS = topics(IMAGE)
SPEED_MPS = 17.0


class Driver:
    def __init__(self, node, camera, frame):
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data

        self.heard = defaultdict(list)
        self._camera, self._frame, self._stamp_ns = camera, frame, 10**9
        latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
        offered = {
            "image": qos_profile_sensor_data,
            "camera_info": qos_profile_sensor_data,
            "tf": 10,
            "tf_static": latched,
        }
        self._publishers = {
            role: node.create_publisher(message_class(TOPICS[role].type), TOPICS[role].name, qos)
            for role, qos in offered.items()
        }
        for role in (
            "lanes",
            "scene",
            "trajectory",
            "tf",
            "diagnostics",
            "overlay",
            "scene_markers",
            "path",
            "occupancy",
        ):
            node.create_subscription(message_class(TOPICS[role].type), TOPICS[role].name, self.heard[role].append, 10)
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)
        self.publish("tf_static", tf_fields(0, "camera_link", "optical", BODY_FROM_OPTICAL))

    def publish(self, role, fields):
        self._publishers[role].publish(build_message(TOPICS[role].type, fields))

    def expose(self, moving=False, frozen=False, **changes):
        self._stamp_ns += 50_000_000
        if moving:
            pose = Pose.from_euler(x=SPEED_MPS * self._stamp_ns * 1e-9)
            self.publish("tf", tf_fields(self._stamp_ns, "odom", "base_link", pose))
        if not frozen:
            self._frame = replace(self._frame, pixels=self._frame.pixels ^ 1)  # a sensor's noise
        self.publish("camera_info", camera_info_fields(self._stamp_ns, self._camera))
        self.publish("image", image_fields(replace(self._frame, stamp_ns=self._stamp_ns), "optical") | changes)

    def until(self, role, condition, meanwhile=lambda: None):
        """The first new message that meets the condition."""
        self.heard[role].clear()
        for _ in range(1000):
            meanwhile()
            next_s = time.monotonic() + 0.15
            while time.monotonic() < next_s:
                self._executor.spin_once(0.02)
            if found := [message for message in self.heard[role] if condition(message)]:
                return found[0]
        raise AssertionError(f"no such message on {role}")


@pytest.fixture
def driver(simulated, ros_node):
    return Driver(ros_node, simulated[0], simulated[1][0][0])


def says(text):
    return lambda diagnostics: any(text in status.message for status in diagnostics.status)


def joins(parent, child):
    return lambda tf: any(transform[1:3] == (parent, child) for transform in read_tf(tf))


def test_a_drive_with_a_running_driver(lanestack, driver):
    run = lanestack("run", IMAGE, "--record")
    driver.until("diagnostics", says(f"{IMAGE} is silent"))

    lanes = driver.until("lanes", lambda lanes: not lanes.camera.lens_assumed, driver.expose)
    assert (lanes.header.frame_id, lanes.camera.mount_assumed) == ("optical", True)
    driver.until("tf", joins("base_link", "camera_link"), driver.expose)
    driver.until("tf", joins("odom", "base_link"), driver.expose)
    assert driver.until("scene", lambda scene: scene.lines, driver.expose).odometry_state == "assumed"
    driver.until("diagnostics", says("/odom is silent"), driver.expose)
    for role in ("overlay", "scene_markers", "path", "occupancy"):
        driver.until(role, lambda _: True, driver.expose)

    def drive():
        driver.expose(moving=True)

    scene = driver.until("scene", lambda scene: scene.odometry_state == "measured", drive)
    assert scene.ego.twist.twist.linear.x == pytest.approx(SPEED_MPS)
    driver.until("trajectory", lambda plan: plan.status != "stop", drive)

    driver.until("diagnostics", says("the camera is frozen"), lambda: driver.expose(moving=True, frozen=True))
    driver.until("trajectory", lambda plan: plan.reason == "no road in sight", lambda: driver.expose(True, True))
    driver.until("trajectory", lambda plan: plan.status != "stop", drive)

    stop = driver.until("trajectory", lambda plan: "no fresh scene" in plan.reason)
    assert stop.status == "stop"
    assert stop.points[0].longitudinal_velocity_mps > stop.points[-1].longitudinal_velocity_mps == pytest.approx(0)
    driver.until("diagnostics", says("/perception/lanes is silent"))
    driver.until("diagnostics", says("too short"), lambda: driver.expose(moving=True, height=2000))
    driver.until("trajectory", lambda plan: plan.status != "stop", drive)

    run.process.send_signal(signal.SIGINT)
    summary = run.finish().summary()
    assert (summary["pacing"], summary["frames"] > 3, summary["unreadable"] > 0) == ("live", True, True)
    assert run.recorded("/camera/front/image_raw")
    assert not (run.out / "overlay.mp4").exists()


def test_a_topic_of_another_type_is_refused(lanestack, driver):
    run = lanestack("run", "/test_camera/camera_info").finish(status=2)
    assert "/test_camera/camera_info: carries sensor_msgs/msg/CameraInfo, not sensor_msgs/msg/Image" in run.stderr
    assert not run.out.exists()
