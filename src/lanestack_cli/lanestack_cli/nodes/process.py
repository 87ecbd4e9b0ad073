"""A node as a child process."""

import ctypes
import json
import signal
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from lanestack_core.errors import InputError
from lanestack_core.graph import NodeSpec, Parameters
from lanestack_core.health.restarts import Restarts, how_it_ended, restart_notice
from lanestack_core.ros.transport import segment_sweeper

_PR_SET_PDEATHSIG = 1
_GRACE_S = 10.0


def ros_arguments(node: NodeSpec, folder: Path) -> list[str]:
    """Parameters go through a file, as JSON, whose quotes keep a name such as 2024 from becoming a number."""
    file = folder / f"{node.name}.yaml"
    parameters = {node.name: {"ros__parameters": node.parameters}}
    try:
        file.write_text(json.dumps(parameters, ensure_ascii=False), encoding="utf-8")
    except UnicodeEncodeError as error:
        path = next(value for value in map(str, node.parameters.values()) if error.object[error.start] in value)
        raise InputError(path, "ROS takes only names in UTF-8: rename it, or pass --in-process") from error
    remappings = [word for private, topic in node.remappings for word in ("-r", f"{private}:={topic}")]
    return ["--ros-args", "--params-file", str(file), "--disable-external-lib-logs", *remappings]


class NodeProcess:
    """It has a session of its own, so Ctrl-C reaches only the supervisor, and it ends if the supervisor is killed."""

    def __init__(self, node: NodeSpec, folder: Path, module: str = "") -> None:
        """It runs the `main` of `module`, by default the node's own."""
        self.name, self.restarts, self._sweep = node.name, Restarts(), segment_sweeper()
        self._log = folder / f"{node.name}.log"
        module = module or node.module
        # As `python -m`, but without the working folder on the path, where a user's planner.py would hide ours.
        start = f"import sys; sys.path[:] = filter(None, sys.path); from {module} import main; main()"
        self._command = [sys.executable, "-c", start, *ros_arguments(node, folder)]
        self.process = self._start([])

    def restart(self, parameters: Parameters) -> None:
        """Once it has ended. `parameters` are added on the command line, since the disk may be full by now."""
        self._sweep()
        given = {**parameters, "restarted": restart_notice(self.name, self.process.returncode)}
        self.process = self._start([word for key in given for word in ("-p", f"{key}:={json.dumps(given[key])}")])

    def _start(self, arguments: list[str]) -> "subprocess.Popen[bytes]":
        prctl = ctypes.CDLL(None).prctl
        with self._log.open("wb") as log:
            return subprocess.Popen(
                [*self._command, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,  # camera plugins chatter there, and it is flushed after the last words
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, int(signal.SIGTERM)),
            )

    def log(self) -> list[str]:
        return self._log.read_text(encoding="utf-8", errors="replace").splitlines()

    def last_words(self) -> str:
        return next((line for line in reversed(self.log()) if line.strip()), "")

    def cause_of_death(self) -> str:
        status = self.process.returncode
        return f"the {self.name} node {how_it_ended(status)}" + (f": {self.last_words()}" if status > 0 else "")


def stop_all(nodes: Sequence[NodeProcess]) -> None:
    for node in nodes:
        node.process.terminate()
    deadline_s = time.monotonic() + _GRACE_S
    for node in nodes:
        try:
            node.process.wait(deadline_s - time.monotonic())
        except subprocess.TimeoutExpired:
            node.process.kill()
            node.process.wait()
