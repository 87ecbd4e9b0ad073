"""What `lanestack doctor` finds on a machine. It only reads, and starts no ROS node."""
