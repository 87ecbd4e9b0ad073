"""Live cameras into the graph."""

import time
from typing import Any

from camera_ingest.live import LiveCameras, LiveFrame
from camera_ingest.outputs import CameraOutputs
from lanestack_core.camera import Camera
from lanestack_core.graph import Graph
from lanestack_core.rig import load_rig
from lanestack_core.ros.node import StackNode
from lanestack_core.timing import camera_counts

_CHORES_S = 0.05  # so often, health is reported, and timers and services are served


class Relay:
    def __init__(self, node: StackNode[Any], graph: Graph, ring_slots: int) -> None:
        rig = load_rig(graph.rig)
        feeds = [feed for feed in graph.feeds() if feed.carrier == "frame"]
        self._node, self._front = node, rig.front.name
        self._rig_cameras = {camera.name: camera for camera in rig.cameras}
        self._outputs = {feed.camera: CameraOutputs(node, feed, ring_slots) for feed in feeds}
        self._unmounted = {name for name in self._outputs if self._rig_cameras[name].mount}
        node.advertise("tf_static")
        self._cameras = LiveCameras(graph.source, graph.rig)

    def run(self) -> None:
        while True:
            due_s = time.monotonic() + _CHORES_S
            while (left_s := due_s - time.monotonic()) > 0:
                self._publish(self._cameras.read(left_s))
            self._report()
            self._node.spin_once(0)

    def close(self) -> None:
        self._report()
        self._cameras.close()
        for outputs in self._outputs.values():
            outputs.close()

    def _publish(self, frames: list[LiveFrame]) -> None:
        """The rings come first, so that RViz or a bag does not delay the lanes."""
        for live in frames:
            self._outputs[live.name].share(live.frame, live.raw, live.frame.stamp_ns)
            if live.name == self._front:
                self._node.timing.add((time.time_ns() - live.frame.stamp_ns) * 1e-9)
        for live in frames:
            outputs = self._outputs[live.name]
            if live.name in self._unmounted:
                self._unmounted.remove(live.name)
                outputs.publish_mount(live.frame.stamp_ns, self._camera(live))
            if outputs.is_watched("camera_info"):
                outputs.publish_info(live.frame.stamp_ns, self._camera(live))
            if outputs.is_watched("image"):
                outputs.publish_image(live.frame, live.raw)

    def _camera(self, live: LiveFrame) -> Camera:
        known = self._rig_cameras[live.name]
        lens = known.lens.lens((live.frame.width, live.frame.height)) if known.lens else None
        mount = known.mount.base_from_camera() if known.mount else None
        return Camera.with_assumptions(live.name, live.frame.width, live.frame.height, lens, mount, live.raw)

    def _report(self) -> None:
        for key, count in camera_counts(self._cameras.counts, self._front).items():
            self._node.counts[key] = count
        self._node.report(self._cameras.warnings, self._cameras.problems)
