"""The follower as it runs on a car: live, with nothing in lockstep."""

import time

import numpy as np
import pytest

from lanestack_cli.nodes.process import NodeProcess, stop_all
from lanestack_core.graph import FOLLOWER, SHARED_TOPICS, NodeSpec
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.messages import build_message, message_class
from lanestack_core.ros.odometry import odometry_fields
from lanestack_core.ros.trajectory import trajectory_fields
from lanestack_core.trajectory import Trajectory

from .conftest import PATIENCE_S

ROLES = {"odometry": "input", "trajectory": "input", "command": "output"}


@pytest.mark.ros
def test_it_brakes_when_trajectories_cease_and_when_odometry_freezes(ros_node, tmp_path, request):
    from rclpy.executors import SingleThreadedExecutor

    remappings = [(f"~/{side}/{role}", SHARED_TOPICS[role].name) for role, side in ROLES.items()]
    follower = NodeProcess(NodeSpec(FOLLOWER, {}, remappings), tmp_path)
    request.addfinalizer(lambda: stop_all([follower]))
    types = {role: (message_class(SHARED_TOPICS[role].type), SHARED_TOPICS[role].name) for role in ROLES}
    publishers = {role: ros_node.create_publisher(*types[role], 10) for role in ("odometry", "trajectory")}
    commands, executor = [], SingleThreadedExecutor(context=ros_node.context)
    ros_node.create_subscription(*types["command"], commands.append, 10)
    executor.add_node(ros_node)
    t, stamp_ns = np.linspace(0, 4, 21), 0

    def until(moving, plans, step_ns):
        nonlocal stamp_ns
        commands.clear()
        deadline_s = time.monotonic() + PATIENCE_S
        while not any((command.drive.speed > 0) == moving for command in commands):
            assert time.monotonic() < deadline_s, follower.log()
            stamp_ns += step_ns
            sent = {"odometry": odometry_fields(Odometry(stamp_ns, Pose.from_euler(x=stamp_ns * 1e-8), 10.0))}
            if plans:
                plan = Trajectory(stamp_ns, "ok", "", t, 10 * t, 0 * t, 0 * t, 10 + 0 * t, 0 * t, 0 * t)
                sent["trajectory"] = trajectory_fields(plan, 2.75)
            for role, fields in sent.items():
                publishers[role].publish(build_message(SHARED_TOPICS[role].type, fields))
            executor.spin_once(0.02)

    for plans, step_ns in ((False, 100_000_000), (True, 0)):
        until(moving=True, plans=True, step_ns=100_000_000)
        until(moving=False, plans=plans, step_ns=step_ns)
        assert 3 <= commands[-1].drive.acceleration <= 6
    stop_all([follower])
    assert "no fresh trajectory" in "".join(follower.log())
