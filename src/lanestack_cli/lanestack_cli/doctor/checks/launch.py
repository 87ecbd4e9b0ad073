"""Whether `ros2 launch` can read our launch files. It runs in the system's Python, whatever environment is active."""

import shlex
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_LAUNCH_FILE = "share/lane_perception/launch/jetson.launch.py"


def check(machine: Machine) -> Iterator[Finding]:
    if not (ros2 := machine.which("ros2")):
        fix = "`lanestack run` needs none. For the launch files, install ROS 2 and source its setup.bash."
        yield Finding("note", "there is no ros2 command", fix)
        return
    prefixes = machine.environment.get("AMENT_PREFIX_PATH", "").split(":")
    if not any(Path(prefix, _LAUNCH_FILE).is_file() for prefix in prefixes):
        fix = "Build with colcon as docs/jetson.md says, and run `source install/setup.bash`."
        yield Finding("warning", "ros2 does not know the package lane_perception", fix)
        return
    python = Path(ros2).read_text(encoding="utf-8").partition("\n")[0].removeprefix("#!").split()
    try:
        machine.run(*python, "-c", "import lanestack_core.ros.launch")
    except ProbeError as error:
        packages = shlex.quote(sysconfig.get_path("purelib"))
        fix = f"In a new shell, run `export PYTHONPATH={packages}`, and then `source install/setup.bash`."
        yield Finding("error", f"ros2 runs in {python[-1]}, which cannot load the launch files: {error}", fix)
    else:
        yield Finding("ok", "ros2 can load the launch files")
