"""The miner as it runs on a car: live, beside a camera's ring and the lane node's results."""

import time
from contextlib import closing

import numpy as np
import pytest

from data_engine.drive import Drive
from data_engine.mining.clip import Clip
from lanestack_cli.nodes.process import NodeProcess, stop_all
from lanestack_core.camera import Camera
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingWriter
from lanestack_core.graph import MINER, image_topic, topics
from lanestack_core.lanes import Lane, LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.frame_refs import Announcement
from lanestack_core.ros.lanes import lanes_fields
from lanestack_core.ros.launch_arguments import ARGUMENTS, launch_graph
from lanestack_core.ros.messages import build_message, message_class
from lanestack_core.ros.odometry import odometry_fields

from .conftest import PATIENCE_S

TOPICS = topics(image_topic("front"))


def launched(**arguments):
    graph = launch_graph({name: argument.default for name, argument in ARGUMENTS.items()} | arguments, "/dev/video0")
    return next((node for node in graph.nodes() if node.name == MINER), None)


def test_the_launch_files_start_it_only_for_a_folder_and_it_commands_nothing():
    assert launched() is None
    miner = launched(clips="clips", shadow_model="next.safetensors")
    assert (miner.package, miner.parameters["shadow_model"]) == ("data_engine", "next.safetensors")
    outputs = {topic for private, topic in miner.remappings if private.startswith("~/output/")}
    assert outputs == {"/diagnostics", "/lockstep/acknowledgement"}
    with pytest.raises(InputError, match="pass clips:="):
        launched(shadow_model="next.safetensors")


@pytest.mark.ros
def test_flickering_lanes_save_the_raw_frames_from_before_them(ros_node, tmp_path, request):
    from rclpy.executors import SingleThreadedExecutor
    from rclpy.qos import DurabilityPolicy, QoSProfile

    miner = NodeProcess(launched(clips=str(tmp_path / "clips")), tmp_path)
    request.addfinalizer(lambda: stop_all([miner]))
    qos = QoSProfile(depth=10, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    types = {role: (message_class(topic.type), topic.name) for role, topic in TOPICS.items()}
    publishers = {role: ros_node.create_publisher(*types[role], qos) for role in ("odometry", "frame", "lanes")}
    figures, executor = {"frames": "0", "clips": "0"}, SingleThreadedExecutor(context=ros_node.context)
    ros_node.create_subscription(
        *types["diagnostics"], lambda sent: figures.update({each.key: each.value for each in sent.status[0].values}), 10
    )
    executor.add_node(ros_node)
    camera = Camera.with_assumptions("front", 320, 240)
    lane = Lane(0.9, camera.project(np.array([[x, 1.8, 0] for x in range(5, 40)])))

    def samples(step):
        return np.full((240, 320), 1000 + step % 1000, np.uint16)

    step, flickers_from, deadline_s = 0, np.inf, time.monotonic() + PATIENCE_S
    with closing(RingWriter("front", 64)) as ring:
        while figures["clips"] == "0":
            assert time.monotonic() < deadline_s, miner.log()
            assert miner.process.poll() is None, miner.log()
            step, stamp_ns = step + 1, (step + 1) * 100_000_000
            flickers_from = min(flickers_from, step) if int(figures["frames"]) > 30 else flickers_from
            lanes = LaneSet(stamp_ns, camera, (lane,) * (step < flickers_from or step // 3 % 2))
            ref = ring.write(Frame(stamp_ns, samples(step), "bayer_rggb16"))
            publishers["frame"].publish(Announcement(ref, "front_optical", 12, "low", stamp_ns).serialise())
            sent = {
                "odometry": odometry_fields(Odometry(stamp_ns, Pose.from_euler(x=step), 10.0)),
                "lanes": lanes_fields(lanes, "front_optical"),
            }
            if step % 3 == 2:  # as when the lane node or the miner is short of time
                del sent["lanes"]
            for role, fields in sent.items():
                publishers[role].publish(build_message(TOPICS[role].type, fields))
            executor.spin_once(0.03)
        stop_all([miner])

    assert miner.process.returncode == 0, miner.log()
    folder = min((tmp_path / "clips").iterdir())
    clip, frames = Clip.load(folder), [capture.frame for capture in Drive(folder).captures()]
    assert (list(clip.triggers), clip.frames) == (["lanes_flicker"], len(frames))
    assert clip.events[0].stamp_ns >= flickers_from * 1e8
    assert 2e9 < clip.events[0].stamp_ns - frames[0].stamp_ns <= 4e9
    assert all((frame.pixels == samples(frame.stamp_ns // 10**8)).all() for frame in frames)
    assert any(frame.stamp_ns // 10**8 % 3 == 2 for frame in frames)
    assert Drive(folder).odometry()
