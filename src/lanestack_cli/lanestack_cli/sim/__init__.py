"""The stack in the closed loop, without ROS: one episode, many at once, and their report."""
