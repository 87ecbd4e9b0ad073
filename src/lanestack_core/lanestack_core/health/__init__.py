"""Telling a faulty input from a sound one. Nothing here needs ROS, so the nodes and the closed loop share it."""
