import random

import pytest

from lanestack_core.frame_ring import FrameRef
from lanestack_core.ros.frame_refs import Announcement, read_frame_ref
from lanestack_core.ros.geometry import read_time
from lanestack_core.ros.messages import message_class
from lanestack_core.ros.typestore import typestore

TYPE = "lanestack_msgs/msg/FrameRef"


def through_rosbags(data):
    message = typestore().deserialize_cdr(data, TYPE)
    return message, bytes(typestore().serialize_cdr(message, TYPE))


def through_rclpy(data):
    from rclpy.serialization import deserialize_message, serialize_message

    message = deserialize_message(data, message_class(TYPE))
    return message, serialize_message(message)


@pytest.mark.parametrize("through", [through_rosbags, pytest.param(through_rclpy, marks=pytest.mark.ros)])
def test_our_bytes_are_the_message_whatever_the_strings_lengths(through):
    dice = random.Random(0)
    for _ in range(200):
        frame_id, ring, encoding, alignment = ("".join(dice.choices("abcé", k=dice.randrange(12))) for _ in range(4))
        height, width, step = (dice.getrandbits(32) for _ in range(3))
        ref = FrameRef(ring, dice.getrandbits(64), dice.getrandbits(60), height, width, encoding, step)
        sent = Announcement(ref, frame_id, dice.getrandbits(8), alignment, dice.getrandbits(60))
        message, data = through(sent.serialise())
        others = (message.header.frame_id, message.raw_bits, message.raw_alignment, read_time(message.exposed))
        assert (read_frame_ref(message), *others) == sent == Announcement.deserialise(data)
