"""ROS 1 and ROS 2 bags, streamed.

rosbags decodes the messages. The containers are read here, because it refuses a file that was never closed, keeps an
index of every message of a ROS 1 bag in memory, and unpacks without a limit.
"""

from lanestack_core.bags.bag_file import BagFile
from lanestack_core.bags.parts import is_bag

__all__ = ["BagFile", "is_bag"]
