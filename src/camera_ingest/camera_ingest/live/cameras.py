"""A rig's live cameras, read together."""

import os
import time
from collections import Counter
from threading import Condition

from camera_ingest.live.feed import Feed
from camera_ingest.live.stream import LiveFrame
from lanestack_core.errors import InputError
from lanestack_core.rig import Rig, RigCamera, load_rig
from lanestack_core.source_kind import is_live_device, is_v4l2_device

_STARTING_S = 20.0  # longer than any stream's patience
_CLOSING_S = 5.0  # a driver that hangs for longer is left to the end of the process


class LiveCameras:
    """Opens `source` as the front camera, or the rig's if it is empty, and the rig's other devices and pipelines.

    Raises InputError if the front camera cannot be opened. Any other failure, then or later, is one of `problems`
    for as long as it lasts, while that camera is tried again.
    """

    def __init__(self, source: str, rig: str = "", *, front_only: bool = False) -> None:
        whole = load_rig(rig)
        front = whole.front.model_copy(update={"source": source or whole.front.source})
        others = [] if front_only else _others(whole, front)
        self._changed = Condition()
        self._feeds = [Feed(camera, self._changed) for camera in (front, *others) if is_live_device(camera.source)]
        if not self._feeds:
            raise InputError(source or rig or "SOURCE", "names no V4L2 device and no GStreamer pipeline")
        self.names = tuple(feed.camera.name for feed in self._feeds)
        for feed in self._feeds:
            feed.start()
        try:
            if (first := self._feeds[0]).camera is front:
                first.tried.wait(_STARTING_S)
                if error := first.bug or first.start_failure:
                    raise error
        except BaseException:
            self.close()
            raise

    def read(self, timeout_s: float) -> list[LiveFrame]:
        """The newest frame of each camera that has a new one, as soon as any has.

        Pixels are not to be written, and are valid until the next `read` or `close`.
        """
        with self._changed:
            for feed in self._feeds:
                feed.give_back()
            self._changed.wait_for(lambda: any(feed.has_frame or feed.bug for feed in self._feeds), timeout_s)
            for feed in self._feeds:
                if feed.bug:
                    raise feed.bug
            return [live for feed in self._feeds if (live := feed.lend())]

    @property
    def problems(self) -> list[str]:
        """Why each camera that is down is down."""
        return [f"camera {feed.camera.name}: {problem}" for feed in self._feeds if (problem := feed.problem)]

    @property
    def warnings(self) -> list[str]:
        """What is amiss with cameras that do deliver."""
        return [
            f"camera {feed.camera.name}: {warning}"
            for feed in self._feeds
            for warning in list(feed.warnings.values())
            if warning
        ]

    @property
    def counts(self) -> dict[str, Counter[str]]:
        """By camera: `frames` read, `dropped` for a newer one, `lost` by the driver, `unreadable`, and `reopened`."""
        return {feed.camera.name: feed.counts.copy() for feed in self._feeds}

    def close(self) -> None:
        with self._changed:
            for feed in self._feeds:
                feed.stopping.set()
            self._changed.notify_all()
        deadline_s = time.monotonic() + _CLOSING_S
        for feed in self._feeds:
            feed.join(deadline_s - time.monotonic())


def _others(rig: Rig, front: RigCamera) -> list[RigCamera]:
    """Without a camera whose device has been given as the front one."""
    taken = os.path.realpath(front.source) if is_v4l2_device(front.source) else None
    return [camera for camera in rig.cameras if camera.name != front.name and os.path.realpath(camera.source) != taken]
