# A frame that lies in shared memory. lanestack_core/frame_ring.py reads it, and docs/ros.md gives the layout.
# The header is the image's.
std_msgs/Header header

# The ring's name, and the frame's number in it, from 1. A restarted writer has a new ring.
string ring
uint64 sequence

# As in sensor_msgs/Image. The encoding is bgr8, little-endian bayer_<pattern>16, or bayer_<pattern>10p or 12p in
# MIPI CSI-2's packing.
uint32 height
uint32 width
string encoding
uint32 step

# How Bayer samples fill their 16-bit words: so many bits, at the low or the high end.
uint8 raw_bits
string raw_alignment

# On the system's clock: the stamp of a live frame, or when a recorded one was played.
builtin_interfaces/Time exposed
