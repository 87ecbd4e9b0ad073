"""A node's event loop, at a fraction of the cost of rclpy's.

For each message, rclpy's executor lists every entity of the node, builds a wait set twice and runs a task. Eight
cameras send 288 messages a second. So the stack's own subscriptions are emptied directly, by the calls that the
executor makes on Humble and on Jazzy, and the executor is left with timers, services and other subscriptions.
"""

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

_MAX_DRAINED = 500  # a flood of messages must not starve the work


class Spinner:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._direct: dict[int, Subscription] = {}
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def serve_directly(self, subscription: Subscription) -> None:
        self._direct[subscription.handle.pointer] = subscription

    def spin(self, timeout_s: float) -> None:
        """Waits until something is ready, and hands all the waiting messages to their callbacks."""
        node = self._node
        subscriptions, timers = list(node.subscriptions), list(node.timers)
        clients, services = list(node.clients), list(node.services)
        waiting = rclpy_implementation.WaitSet(
            len(subscriptions), 0, len(timers), len(clients), len(services), 0, node.context.handle
        )
        for add, entities in (
            (waiting.add_subscription, subscriptions),
            (waiting.add_timer, timers),
            (waiting.add_client, clients),
            (waiting.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        waiting.wait(max(int(timeout_s * 1e9), 0))

        others = sum(len(waiting.get_ready_entities(kind)) for kind in ("timer", "client", "service"))
        for pointer in waiting.get_ready_entities("subscription"):
            if pointer in self._direct:
                _drain(self._direct[pointer])
            else:
                others += 1
        for _ in range(others and others + 1):  # one more, which may only end the executor's last round
            self._executor.spin_once(0)

    def close(self) -> None:
        self._executor.shutdown()


def _drain(subscription: Subscription) -> None:
    for _ in range(_MAX_DRAINED):
        if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
            return
        subscription.callback(taken[0])
