#!/usr/bin/env bash
# Adds ROS 2 $ROS_DISTRO, colcon, a compiler and GStreamer to an Ubuntu image.
# Takes the SHA-256 of /tmp/ros2-apt-source.deb, which holds ROS's apt source and key.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive

sha256sum --check <<<"$1 /tmp/ros2-apt-source.deb"
apt-get update
apt-get install -y --no-install-recommends ca-certificates /tmp/ros2-apt-source.deb
apt-get update
apt-get install -y --no-install-recommends \
  "ros-$ROS_DISTRO-ros-base" "ros-$ROS_DISTRO-rviz2" python3-colcon-common-extensions \
  build-essential cmake libatomic1 python3-dev python3-tomli python3-venv \
  gstreamer1.0-plugins-base gstreamer1.0-plugins-good gstreamer1.0-tools v4l-utils
rm -rf /var/lib/apt/lists/* /tmp/ros2-apt-source.deb
