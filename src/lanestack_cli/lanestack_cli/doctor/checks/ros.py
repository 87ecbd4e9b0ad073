"""rclpy, and the messages that the nodes exchange."""

from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError


def check(machine: Machine) -> Iterator[Finding]:
    setups = machine.glob("/opt/ros/*/setup.bash")
    source = f"Run `source {setups[0]}`." if setups else "Install ROS 2: Humble on JetPack 6, or else Jazzy."
    try:
        ros = machine.ask(probe)
    except ProbeError as error:
        if error.lacks("rclpy"):
            yield Finding("warning", "rclpy is not found, so only `--in-process` runs", source)
        else:
            fix = "Use the Python that this ROS was built for, and an RMW_IMPLEMENTATION that is installed."
            yield Finding("error", f"rclpy does not work: {error}", fix)
        return
    name = " ".join(filter(None, ["ROS 2", machine.environment.get("ROS_DISTRO", "").title()]))
    if ros["fault"]:
        fix = "Build with colcon and run `source install/setup.bash`. With ROS from wheels, repeat `pip install .`."
        yield Finding("error", f"{name} lacks the stack's messages, or has old ones: {ros['fault']}", fix)
    else:
        yield Finding("ok", f"{name}, with the stack's messages")
    if "fastrtps" not in ros["middleware"]:
        yield Finding(
            "warning",
            f"the middleware is {ros['middleware']}, and the stack's profile for large images is for Fast DDS",
            "Run `export RMW_IMPLEMENTATION=rmw_fastrtps_cpp`, or tune this middleware for camera frames yourself.",
        )


def probe() -> dict[str, str]:
    from rclpy.type_support import check_for_type_support
    from rclpy.utilities import get_rmw_implementation_identifier

    from lanestack_core.graph import image_topic, topics
    from lanestack_core.rig import FRONT
    from lanestack_core.ros.messages import message_class

    middleware, fault = get_rmw_implementation_identifier(), ""
    try:
        for topic in topics(image_topic(FRONT)).values():
            check_for_type_support(message_class(topic.type))
    except Exception as error:  # rosidl has errors of its own for libraries that are missing
        fault = str(error)
    return {"middleware": middleware, "fault": fault}
