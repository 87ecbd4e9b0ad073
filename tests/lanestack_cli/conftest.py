import json
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from rosbags.highlevel import AnyReader

PATIENCE_S = 300  # only so that a hang fails


@dataclass
class Run:
    """A `lanestack` process, and what it wrote."""

    process: subprocess.Popen
    out: Path
    stdout: str = ""
    stderr: str = ""

    def finish(self, status=0):
        self.stdout, self.stderr = self.process.communicate(timeout=PATIENCE_S)
        assert self.process.returncode == status, self.stderr
        return self

    def wait_for_frames(self, count):
        deadline_s = time.monotonic() + PATIENCE_S
        while sum(file.read_text().count("\n") for file in self.out.glob("frames.jsonl")) < count:
            assert self.process.poll() is None, self.process.communicate()[1]
            assert time.monotonic() < deadline_s
            time.sleep(0.05)

    def nodes(self):
        """The process id of each running node, by name."""
        pids = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        commands = {int(pid): Path(f"/proc/{pid}/cmdline").read_text() for pid in pids}
        return {command.split(".node import")[0].split()[-1]: pid for pid, command in commands.items()}

    def frames(self):
        return [json.loads(line) for line in (self.out / "frames.jsonl").read_text().splitlines()]

    def summary(self):
        return json.loads((self.out / "summary.json").read_text())

    def overlay_frames(self):
        with av.open(str(self.out / "overlay.mp4")) as video:
            return sum(1 for _ in video.decode(video=0))

    def recorded(self, topic):
        with AnyReader([self.out / "drive"]) as bag:
            return [bag.deserialize(data, each.msgtype) for each, _, data in bag.messages() if each.topic == topic]


@pytest.fixture(scope="session")
def lanestack(tmp_path_factory):
    """Starts the command with a new output folder, unless one is given."""
    started = []

    def start(*arguments, out=None, program=("-m", "lanestack_cli"), cwd=None, **environment):
        out = out or tmp_path_factory.mktemp("run") / "out"
        process = subprocess.Popen(
            [sys.executable, *program, *map(str, arguments), "--out", str(out)],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            cwd=cwd,
            env=os.environ | environment,
            start_new_session=True,
        )
        started.append(process)
        return Run(process, out)

    yield start
    for process in started:
        process.send_signal(signal.SIGTERM)
        process.wait()


@pytest.fixture
def ros_node(monkeypatch, tmp_path):
    """The test's own node, in a free domain that the commands it starts will share."""
    import rclpy

    from lanestack_cli.nodes.domain import claimed_domain
    from lanestack_core.ros.transport import transport_environment

    with claimed_domain(live=False) as environment:
        for name, value in (environment | transport_environment()).items():
            monkeypatch.setenv(name, value)
        monkeypatch.setenv("TMPDIR", str(tmp_path))  # the run then takes its own lock on this domain
        context = rclpy.Context()
        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"], context=context)
        node = rclpy.create_node("test", context=context)
        yield node
        node.destroy_node()
        rclpy.shutdown(context=context)


@pytest.fixture(scope="session")
def simulated():
    """The camera, and eight raw frames with their odometry."""
    from drive_sim.drive import Drive

    drive = Drive()
    return drive.camera, list(drive.frames(8))


@pytest.fixture(scope="session")
def raw_bag(simulated, tmp_path_factory):
    from lanestack_cli.recording.bag import DriveBag

    camera, frames = simulated
    path = tmp_path_factory.mktemp("bag") / "drive"
    with closing(DriveBag(path, camera.name)) as bag:
        for frame, odometry in frames:
            bag.add_inputs(frame, camera, [odometry])
    return path


@pytest.fixture(scope="session")
def blank_folder(tmp_path_factory):
    """Too many blank pictures to finish before a test has done its damage."""
    folder = tmp_path_factory.mktemp("blank")
    picture = cv2.imencode(".png", np.full((90, 160, 3), 110, np.uint8))[1].tobytes()
    for index in range(1000):
        (folder / f"{index}.png").write_bytes(picture)
    return folder
