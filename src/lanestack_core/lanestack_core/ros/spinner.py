"""A node's event loop, at a fraction of the cost of rclpy's.

For each message, rclpy's executor lists every entity of the node, builds a wait set twice and runs a task. Eight
cameras send 288 messages a second. So the stack's own subscriptions are emptied directly, by the calls that the
executor makes on Humble and on Jazzy, and the executor is left with timers, services and other subscriptions.
"""

import time
from collections.abc import Sequence
from typing import Any

from rclpy.executors import SingleThreadedExecutor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription

_BURST_S = 0.015  # for so long after a message, only the stack's own subscriptions are looked at


class Spinner:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._direct: dict[int, Subscription] = {}
        self._burst_ends_s = 0.0
        self._executor = SingleThreadedExecutor(context=node.context)
        self._executor.add_node(node)

    def serve_directly(self, subscription: Subscription) -> None:
        self._direct[subscription.handle.pointer] = subscription

    def spin(self, timeout_s: float) -> None:
        """Waits at most until something is ready, and hands all the waiting messages to their callbacks."""
        if (burst_left_s := self._burst_ends_s - time.monotonic()) > 0:
            waited = self._wait(min(timeout_s, burst_left_s), list(self._direct.values()))
            for pointer in waited.get_ready_entities("subscription"):
                _drain(self._direct[pointer])
            return
        node = self._node
        waited = self._wait(timeout_s, *map(list, (node.subscriptions, node.timers, node.clients, node.services)))
        others = sum(len(waited.get_ready_entities(kind)) for kind in ("timer", "client", "service"))
        for pointer in waited.get_ready_entities("subscription"):
            if pointer in self._direct:
                self._burst_ends_s = time.monotonic() + _BURST_S
                _drain(self._direct[pointer])
            else:
                others += 1
        for _ in range(others and others + 1):  # one more, which may only end the executor's last round
            self._executor.spin_once(0)

    def close(self) -> None:
        self._executor.shutdown()

    def _wait(
        self,
        timeout_s: float,
        subscriptions: Sequence[Any],
        timers: Sequence[Any] = (),
        clients: Sequence[Any] = (),
        services: Sequence[Any] = (),
    ) -> Any:
        waiting = rclpy_implementation.WaitSet(
            len(subscriptions), 0, len(timers), len(clients), len(services), 0, self._node.context.handle
        )
        for add, entities in (
            (waiting.add_subscription, subscriptions),
            (waiting.add_timer, timers),
            (waiting.add_client, clients),
            (waiting.add_service, services),
        ):
            for entity in entities:
                add(entity.handle)
        waiting.wait(int(max(timeout_s, 0.0) * 1e9))
        return waiting


def _drain(subscription: Subscription) -> None:
    for _ in range(subscription.qos_profile.depth):  # no more than were waiting: a flood must not starve the work
        if not (taken := subscription.handle.take_message(subscription.msg_type, subscription.raw)):
            return
        subscription.callback(taken[0])
