"""The stack on a car, fed by the rig's cameras, by `source:=`, or else by a camera driver that is already running."""

from launch import LaunchDescription

from lanestack_core.ros.launch import stack_description


def generate_launch_description() -> LaunchDescription:
    return stack_description(default_source="/camera/front/image_raw", use_sim_time=False)
