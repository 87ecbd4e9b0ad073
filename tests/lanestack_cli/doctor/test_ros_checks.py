import shutil

import pytest

from lanestack_cli.doctor.checks import launch, ros, shared_memory, transport

PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"
MIB = 2**20


@pytest.fixture(autouse=True)
def _the_stacks_own_profile(monkeypatch):
    monkeypatch.delenv(PROFILE, raising=False)


def test_ros_that_is_installed_but_not_sourced(computer):
    absent = "raise ModuleNotFoundError(\"No module named 'rclpy'\")"
    [finding] = ros.check(computer({"/python/rclpy.py": absent, "/opt/ros/humble/setup.bash": ""}))
    assert (finding.status, finding.fix) == ("warning", "Run `source /opt/ros/humble/setup.bash`.")


@pytest.mark.ros
def test_messages_from_an_older_build(computer):
    [finding] = ros.check(computer({"/python/lanestack_msgs/__init__.py": "", "/python/lanestack_msgs/msg.py": ""}))
    assert finding.status == "error"
    assert "'lanestack_msgs.msg' has no attribute" in finding.found


def test_another_middleware_is_not_tuned(computer, monkeypatch):
    answer = {"middleware": "rmw_cyclonedds_cpp", "fault": ""}
    monkeypatch.setattr("lanestack_cli.doctor.machine.Machine.ask", lambda *_: answer)
    working, middleware = ros.check(computer(ROS_DISTRO="humble"))
    assert (working.status, working.found) == ("ok", "ROS 2 Humble, with the stack's messages")
    assert middleware.status == "warning"
    assert "RMW_IMPLEMENTATION=rmw_fastrtps_cpp" in middleware.fix


def test_ros2s_own_python_must_find_the_stacks_dependencies(computer, tmp_path):
    files = {"/bin/ros2": f"#!{tmp_path}/bin/python3\n", "/bin/python3": "#!/bin/sh\necho no pydantic >&2; exit 1"}
    [finding] = launch.check(computer(files, AMENT_PREFIX_PATH=str(tmp_path)))
    assert finding.found == "ros2 does not know the package lane_perception"

    files["/share/lane_perception/launch/jetson.launch.py"] = ""
    [finding] = launch.check(computer(files, AMENT_PREFIX_PATH=str(tmp_path)))
    assert finding.status == "error"
    assert finding.found.endswith("no pydantic")
    assert "export PYTHONPATH=" in finding.fix

    [finding] = launch.check(computer({"/bin/python3": "#!/bin/sh\n"}, AMENT_PREFIX_PATH=str(tmp_path)))
    assert finding.status == "ok"


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("\ufeff<dds xmlns='any'><a><segment_size> 67108864 </segment_size></a></dds>", "ok", "segments of 64 MiB"),
        ("<profiles/>", "warning", "segments of 0.5 MiB"),
        ("<profiles><segment_size>64M</segment_size></profiles>", "warning", "no readable profile"),
        ("<profiles>", "warning", "no readable profile"),
        (None, "warning", "no readable profile"),
    ],
)
def test_the_users_own_profile(computer, tmp_path, text, status, words):
    [finding] = transport.check(computer(text and {"/own.xml": text}, **{PROFILE: str(tmp_path / "own.xml")}))
    assert finding.status == status
    assert words in finding.found


@pytest.mark.parametrize(
    ("size_mib", "free_mib", "files", "status", "advice"),
    [
        (1024, 768, {}, "ok", ""),
        (64, 64, {"/.dockerenv": ""}, "warning", "--ipc host"),
        (512, 512, {}, "warning", "remount,size=1G /dev/shm"),
        (3700, 767, {}, "warning", "rm /dev/shm/fastrtps_*"),
    ],
)
def test_room_for_every_nodes_segment(computer, monkeypatch, size_mib, free_mib, files, status, advice):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: (size_mib * MIB, 0, free_mib * MIB))
    finding = next(shared_memory.check(computer({"/dev/shm/other": ""} | files)))
    assert finding.status == status
    assert advice in finding.fix
