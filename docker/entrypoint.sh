#!/usr/bin/env bash
# Launch arguments, or none, start the stack. A shell or a tool runs as it is, and anything else goes to `lanestack`.
# shellcheck source=/dev/null
source "$(dirname "$0")/../install/setup.bash" || exit

case ${1-} in
  # Docker signals only this process, so launch must pass the signal on even where it has a terminal.
  "" | *:=*) exec ros2 launch --noninteractive lane_perception jetson.launch.py "$@" ;;
  bash | gst-* | lanestack | ros2 | rviz2 | v4l2-ctl) exec "$@" ;;
  *) exec lanestack "$@" ;;
esac
