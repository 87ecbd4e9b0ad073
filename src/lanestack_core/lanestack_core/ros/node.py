"""What all nodes do alike: settings, topics by role, newest-wins input, acknowledgements and diagnostics."""

import gc
import math
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic

import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.duration import Duration
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.signals import SignalHandlerOptions

from lanestack_core.errors import InputError
from lanestack_core.graph import image_topic, topics
from lanestack_core.rig import FRONT
from lanestack_core.ros import Fields, Message
from lanestack_core.ros.frame_refs import Announcement
from lanestack_core.ros.geometry import time_fields
from lanestack_core.ros.messages import build_message, message_class
from lanestack_core.ros.parameters import Settings, declare_settings
from lanestack_core.ros.spinner import Spinner
from lanestack_core.timing import Timing

Callback = Callable[[Message], None]

_TYPES = {role: topic.type for role, topic in topics(image_topic(FRONT)).items()}
_FROM_OTHER_SOFTWARE = {"frame", "image", "compressed_image", "camera_info", "odometry", "tf"}
_IMAGES = {"frame", "image", "compressed_image", "overlay"}
_QUEUE, _IMAGE_QUEUE, _IMAGE_HISTORY = 100, 30, 3
_REPORT_PERIOD_S = 1.0
_POLL_S = 0.1
_LAST_REPORT_S = 0.3
_RESTART_SHOWN_S = 10.0


class StoppedError(Exception):
    """SIGINT or SIGTERM came."""


class StackNode(Generic[Settings]):
    """Publishers are reliable and keep a history, so a file's frames reach nodes that are still starting.

    `ros` is the rclpy node, and `counts`, `timing` and `facts` go out with each diagnostic. A role may have a camera's
    name before it, as in `left/image`.
    """

    def __init__(self, name: str, settings: type[Settings]) -> None:
        self.name = name
        self.ros = rclpy.create_node(name, automatically_declare_parameters_from_overrides=True)
        self.settings = declare_settings(self.ros, settings)
        self.counts = Counter(frames=0, dropped=0)
        self.timing = Timing()
        self.facts: dict[str, str] = {}
        self.stopping = False
        self._spinner = Spinner(self.ros)
        self._publishers: dict[str, Any] = {}
        self._newest: tuple[Callback, Message] | None = None
        self._ready: Callable[[Message], bool] = lambda _: True
        self._health: tuple[bytes, list[str]] = (DiagnosticStatus.OK, [])
        self._alarm: tuple[Callable[[], float], Callable[[], None]] = (lambda: math.inf, lambda: None)
        self._first_report_s = math.inf
        self.advertise("diagnostics", "acknowledgement")
        self.every(_REPORT_PERIOD_S, self.publish_diagnostics)

    def advertise(self, *roles: str) -> None:
        for role in roles:
            depth = _IMAGE_HISTORY if _kind(role) in _IMAGES else _QUEUE
            qos = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)
            self._publishers[role] = self.ros.create_publisher(
                message_class(_TYPES[_kind(role)]), f"~/output/{role}", qos
            )

    def publish(self, role: str, fields: Fields) -> None:
        self._publishers[role].publish(build_message(_TYPES[_kind(role)], fields))

    def announce(self, role: str, announcement: Announcement) -> None:
        self._publishers[role].publish(announcement.serialise())

    def publish_if_watched(self, role: str, make_fields: Callable[[], Fields]) -> None:
        if self.is_watched(role):
            self.publish(role, make_fields())

    def is_watched(self, role: str) -> bool:
        return bool(self._publishers[role].get_subscription_count())

    def subscribe(self, role: str, callback: Callback, depth: int = 0, from_anyone: bool = False) -> str:
        """Every message reaches the callback, a FrameRef as an Announcement. Returns the topic's name.

        `depth` is how many messages may wait, if not as is usual for the role. `from_anyone` treats the role as a
        driver's topic, which any publisher matches.
        """
        kind = _kind(role)
        depth = depth or (_IMAGE_QUEUE if kind in _IMAGES else _QUEUE)
        if kind == "goal":  # RViz keeps no history, and sends a goal only once
            qos = QoSProfile(depth=depth)
        elif self.settings.pacing == "live" and (from_anyone or kind in _FROM_OTHER_SOFTWARE):
            qos = QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)
        else:
            qos = QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)

        def receive(message: Message) -> None:
            callback(Announcement.deserialise(message) if kind == "frame" else message)

        subscription = self.ros.create_subscription(
            message_class(_TYPES[kind]), f"~/input/{role}", receive, qos, raw=kind == "frame"
        )
        self._spinner.serve_directly(subscription)
        return str(subscription.topic_name)

    def drive_by(self, role: str, callback: Callback, ready: Callable[[Message], bool] = lambda _: True) -> str:
        """The node's one driving input. Its newest message is handled after all that waits on the other inputs.

        It is kept for as long as it is not `ready`.
        """
        self._ready = ready

        def keep(message: Message) -> None:
            if self._newest:
                self.counts["dropped"] += 1
            self._newest = (callback, message)

        return self.subscribe(role, keep)

    def every(self, period_s: float, callback: Callable[[], None]) -> None:
        """On the steady clock, which runs on when stamps and simulated time stop."""
        self.ros.create_timer(period_s, callback, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def watch(self, due_s: Callable[[], float], callback: Callable[[], None]) -> None:
        """Calls back once `time.monotonic` has passed `due_s()`, and all that had come by then has been handled.

        Not in lockstep, where time stands still between messages.
        """
        if self.settings.pacing != "lockstep":
            self._alarm = (due_s, callback)

    def acknowledge(self, stamp_ns: int) -> None:
        if self.settings.pacing != "live":
            self.publish("acknowledgement", {"node": self.name, "stamp": time_fields(stamp_ns)})

    def report(self, warnings: Iterable[str] = (), errors: Sequence[str] = (), logged: bool = True) -> None:
        """Set the node's health. A change is published at once."""
        problems = [*errors, *warnings]
        level = DiagnosticStatus.ERROR if errors else DiagnosticStatus.WARN if problems else DiagnosticStatus.OK
        if (level, problems) != self._health:
            for problem in problems:
                if logged and problem not in self._health[1]:
                    self.ros.get_logger().warning(problem)
            self._health = (level, problems)
            self.publish_diagnostics()

    def figures(self) -> dict[str, float]:
        return {**self.counts, **self.timing.figures(), "recent_rate_hz": self.timing.recent_rate_hz()}

    def publish_diagnostics(self) -> None:
        level, problems = self._health
        self._first_report_s = min(self._first_report_s, time.monotonic())
        if self.settings.restarted and time.monotonic() - self._first_report_s < _RESTART_SHOWN_S:
            level, problems = max(level, DiagnosticStatus.WARN), [*problems, self.settings.restarted]
        values = [{"key": key, "value": value} for key, value in {**self.figures(), **self.facts}.items()]
        status = {"level": level, "name": self.name, "message": "\n".join(problems), "values": values}
        now = time_fields(self.ros.get_clock().now().nanoseconds)
        self.publish("diagnostics", {"header": {"stamp": now}, "status": [status]})

    def report_last(self) -> None:
        """Waits a little for its readers, which drop what comes from a node that they already know to be gone."""
        self.facts["stopped"] = "true"
        self.publish_diagnostics()
        self._publishers["diagnostics"].wait_for_all_acked(Duration(seconds=_LAST_REPORT_S))

    def spin_once(self, timeout_s: float = _POLL_S) -> None:
        if self.stopping:
            raise StoppedError
        (due_s, on_due), now_s = self._alarm, time.monotonic()
        self._spinner.spin(min(timeout_s, _POLL_S, due_s() - now_s))
        if self._newest and self._ready(self._newest[1]):
            (callback, message), self._newest = self._newest, None
            started_s = time.monotonic()
            callback(message)
            self.counts["frames"] += 1
            self.timing.add(time.monotonic() - started_s)
        if now_s >= due_s():
            on_due()

    def run(self) -> None:
        while True:
            self.spin_once()

    def close(self) -> None:
        self._spinner.close()
        self.ros.destroy_node()


def _kind(role: str) -> str:
    return role.rpartition("/")[2]


def run_node(make_node: Callable[[], StackNode[Any]]) -> None:
    """A node's whole process. Bad input ends it with one line and status 2.

    Signals only set a flag, so the frame in hand is finished and the GPU and shared memory are released.
    """
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node: StackNode[Any] | None = None
    signalled = False

    def stop(*_: object) -> None:
        nonlocal signalled
        signalled = True
        if node:
            node.stopping = True

    signal.signal(signal.SIGINT, stop)
    signal.signal(signal.SIGTERM, stop)
    try:
        node = make_node()
        gc.freeze()  # a full collection over the imported libraries would stall the node for several frames
        if not signalled:
            node.run()
    except StoppedError:
        if node:
            node.report_last()
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    finally:
        for number in (signal.SIGINT, signal.SIGTERM):  # a terminal and a launch file each send one
            signal.signal(number, signal.SIG_IGN)
        if node:
            node.close()
        rclpy.shutdown()
