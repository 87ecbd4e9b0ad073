import pytest

from lanestack_core.ros.typestore import serialise, typestore


def _through_a_bag(type_name, fields):
    return typestore().deserialize_cdr(serialise(type_name, fields), type_name)


def _from_a_node_into_a_bag(type_name, fields):
    from rclpy.serialization import serialize_message

    from lanestack_core.ros.messages import build_message

    # rclpy's buffer has spare bytes for each empty array of 64-bit numbers. They are not sent; rosbags refuses them.
    sent = serialize_message(build_message(type_name, fields))[: len(serialise(type_name, fields))]
    return typestore().deserialize_cdr(sent, type_name)


def _from_a_bag_into_a_node(type_name, fields):
    from rclpy.serialization import deserialize_message

    from lanestack_core.ros.messages import message_class

    return deserialize_message(serialise(type_name, fields), message_class(type_name))


@pytest.fixture(
    params=[
        _through_a_bag,
        pytest.param(_from_a_node_into_a_bag, marks=pytest.mark.ros),
        pytest.param(_from_a_bag_into_a_node, marks=pytest.mark.ros),
    ]
)
def send(request):
    """Serialises a message's fields and reads them back, so that rclpy and rosbags check each other."""
    return request.param
