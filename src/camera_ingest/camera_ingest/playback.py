"""A recorded drive into the graph, in lockstep or in real time."""

import time
from collections.abc import Callable
from typing import Any

from camera_ingest.outputs import CameraOutputs
from camera_ingest.pace import Pace
from camera_ingest.replay import replay
from camera_ingest.sources import Capture, open_source
from lanestack_core.graph import FUSION, LANES, PLANNER, RECORDER, Graph
from lanestack_core.ros.acknowledgements import Acknowledgements
from lanestack_core.ros.geometry import time_fields
from lanestack_core.ros.node import StackNode
from lanestack_core.ros.odometry import odometry_fields


class Playback:
    def __init__(self, node: StackNode[Any], graph: Graph, ring_slots: int, with_recorder: bool) -> None:
        self._node, self._limit = node, graph.frames
        self._source = open_source(graph.source, graph.rig, graph.bag_topic, graph.odometry_topic)
        self._outputs = CameraOutputs(node, graph.feeds()[0], ring_slots)
        self._pace = Pace(self._spin_until)
        self._last_node = RECORDER if with_recorder else PLANNER
        self._acknowledgements = Acknowledgements(node)
        node.advertise("odometry", "tf_static", "clock")

    def run(self) -> None:
        """In real time too, the first frame is waited for, since the other nodes are still starting, and the last."""
        node, given = self._node, self._node.settings
        lockstep, captures = given.pacing == "lockstep", replay(self._source, self._limit, given.loop, given.skip)
        capture = None
        for capture in captures if lockstep else self._pace.play(captures):
            self._play(capture, wait=lockstep or node.counts["frames"] == 0)
        if capture:
            self._acknowledgements.wait(self._last_node, capture.frame.stamp_ns)
        node.facts["finished"] = "true"
        self._report()
        node.publish_diagnostics()

    def close(self) -> None:
        self._outputs.close()

    def _play(self, capture: Capture, wait: bool) -> None:
        node, outputs, camera = self._node, self._outputs, capture.camera
        stamp_ns = capture.frame.stamp_ns

        def send(reader: str, stamp_ns: int, publish: Callable[..., None], *arguments: object) -> None:
            self._acknowledgements.forget(reader)
            publish(*arguments)
            if wait:
                self._acknowledgements.wait(reader, stamp_ns)

        self._report()
        if node.ros.get_parameter("use_sim_time").value:
            node.publish("clock", {"clock": time_fields(stamp_ns)})
        if node.counts["frames"] == 0 and not camera.mount_assumed:
            send(LANES, stamp_ns, outputs.publish_mount, stamp_ns, camera)
        for odometry in capture.odometry:
            send(FUSION, odometry.stamp_ns, node.publish, "odometry", odometry_fields(odometry))
        send(LANES, stamp_ns, outputs.publish_info, stamp_ns, camera)
        send(self._last_node, stamp_ns, self._publish_frame, capture)

    def _publish_frame(self, capture: Capture) -> None:
        node, played_ns = self._node, time.time_ns()
        self._outputs.share(capture.frame, capture.camera.raw, played_ns)
        node.timing.add((time.time_ns() - played_ns) * 1e-9)
        if node.counts["frames"] == 0 or self._outputs.is_watched(
            "image"
        ):  # the first is kept for those who start late
            self._outputs.publish_image(capture.frame, capture.camera.raw)
        node.counts["frames"] += 1

    def _report(self) -> None:
        self._node.counts["dropped"], self._node.counts["unreadable"] = self._pace.dropped, self._source.unreadable
        self._node.report(self._source.warnings)

    def _spin_until(self, due_s: float) -> None:
        self._node.spin_once(0)
        while (left_s := due_s - time.monotonic()) > 0:
            self._node.spin_once(left_s)
