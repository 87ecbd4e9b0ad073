"""GStreamer pipelines play a rig's cameras. Each reads one file again and again, and dies when the file goes."""

import json
import signal
import time
from collections import defaultdict
from functools import partial

import cv2
import numpy as np
import pytest

from camera_ingest.live import gstreamer_version
from lanestack_core.full_scale import from_full_scale
from lanestack_core.raw import RawFormat, picture
from lanestack_core.ros.images import read_image
from lanestack_core.ros.messages import message_class

pytestmark = pytest.mark.skipif(not gstreamer_version(), reason="needs GStreamer with its base and good plugins")


@pytest.fixture
def rig(simulated, tmp_path):
    """The front camera sees a road, and the left one is a raw sensor of 8 bits."""
    camera, frames = simulated
    cv2.imwrite(str(tmp_path / "front.jpg"), cv2.resize(picture(frames[0][0], camera.raw), (640, 480)))
    np.full((48, 64), 200, np.uint8).tofile(tmp_path / "left.raw")
    caps = {"front.jpg": "image/jpeg", "left.raw": "video/x-bayer,format=grbg,width=64,height=48"}
    cameras = [
        {
            "name": file.partition(".")[0],
            "source": f"multifilesrc location={tmp_path / file} do-timestamp=true ! {kind},framerate=10/1",
        }
        for file, kind in caps.items()
    ]
    cameras[1]["mount"] = {"x_m": 1, "z_m": 1.5, "yaw_deg": 60}
    (tmp_path / "rig.yaml").write_text(json.dumps({"cameras": cameras}))
    return tmp_path / "rig.yaml"


@pytest.mark.ros
def test_a_camera_that_dies_is_named_stalls_nothing_and_comes_back(lanestack, rig, ros_node, tmp_path):
    from rclpy.executors import SingleThreadedExecutor

    run, heard = lanestack("run", "--rig", rig, "--record"), defaultdict(list)

    def keep(topic, message):
        heard[topic].append(message)

    executor = SingleThreadedExecutor(context=ros_node.context)
    executor.add_node(ros_node)
    for topic, type_name in {
        "/perception/lanes": "lanestack_msgs/LaneArray",
        "/perception/left/lanes": "lanestack_msgs/LaneArray",
        "/camera/left/image_raw": "sensor_msgs/Image",
        "/camera/left/frame": "lanestack_msgs/FrameRef",
        "/camera/left/camera_info": "sensor_msgs/CameraInfo",
        "/diagnostics": "diagnostic_msgs/DiagnosticArray",
    }.items():
        ros_node.create_subscription(message_class(type_name), topic, partial(keep, topic), 10)

    def until(topic, condition=lambda _: True):
        heard[topic].clear()
        deadline_s = time.monotonic() + 200
        while not (found := list(filter(condition, heard[topic]))):
            assert run.process.poll() is None, run.process.communicate()[1]
            assert time.monotonic() < deadline_s, topic
            executor.spin_once(0.1)
        return found[0]

    assert until("/perception/lanes", lambda message: message.lanes).camera.name == "front"
    left = until("/perception/left/lanes").camera
    assert (left.name, left.mount_assumed, left.raw_bits) == ("left", False, 8)
    assert (until("/camera/left/frame").raw_bits, until("/camera/left/camera_info").width) == (8, 64)
    image = read_image(until("/camera/left/image_raw"))
    assert (image.encoding, image.pixels.max() // 257) == ("bayer_grbg16", 200)
    assert from_full_scale(image, RawFormat())[0].pixels.max() == 200

    (tmp_path / "left.raw").rename(tmp_path / "unplugged")
    until("/diagnostics", lambda message: "camera left is missing" in message.status[0].message)
    until("/perception/lanes")
    (tmp_path / "unplugged").rename(tmp_path / "left.raw")
    until("/perception/left/lanes")

    run.process.send_signal(signal.SIGINT)
    summary = run.finish().summary()
    assert "camera left is missing: /camera/left/frame is silent" in summary["warnings"]
    assert summary["timing"]["nodes"]["camera_ingest"]["cameras"]["left"]["reopened"] >= 1
    assert summary["timing"]["nodes"]["lane_perception"]["cameras"]["left"]["frames"] >= 2
    assert summary["timing"]["exposure_to_trajectory"]["p50_ms"] > 0
    assert run.recorded("/camera/front/image_raw/compressed")
    assert not (run.out / "overlay.mp4").exists()


def test_in_process_does_without_a_dead_camera(lanestack, rig, tmp_path):
    (tmp_path / "left.raw").unlink()
    run = lanestack("run", "--rig", rig, "--in-process", "--frames", 3).finish()
    summary = run.summary()
    assert (summary["pacing"], summary["frames"], summary["frames_with_lanes"]) == ("live", 3, 3)
    assert any(warning.startswith("camera left: ") for warning in summary["warnings"])
    assert summary["timing"]["exposure_to_trajectory"]["p50_ms"] > 0
    assert sorted(file.name for file in run.out.iterdir()) == ["frames.jsonl", "summary.json"]


def test_in_process_gives_json_alone_and_does_without_unfit_and_unwanted_cameras(lanestack, tmp_path):
    source = "videotestsrc is-live=true ! video/x-raw,width=32,height=24"
    lens = {"width": 640, "height": 400, "fx": 500, "fy": 500, "cx": 320, "cy": 200}
    cameras = [
        {"name": "front", "source": f"{source} ! identity dump=true"},
        {"name": "unfit", "source": source, "lens": lens},
        {"name": "unwanted", "source": source, "lanes": False},
    ]
    (tmp_path / "rig.yaml").write_text(json.dumps({"cameras": cameras}))

    run = lanestack(
        "run",
        "--rig",
        tmp_path / "rig.yaml",
        "--in-process",
        "--frames",
        3,
        "--engine",
        "cudnn",
        "--device",
        "cpu",
        "--json",
    ).finish()

    warnings = "\n".join(json.loads(run.stdout)["warnings"])
    assert "camera unfit: " in warnings
    assert "the engine cudnn does not apply" in warnings
    assert "unwanted" not in warnings
