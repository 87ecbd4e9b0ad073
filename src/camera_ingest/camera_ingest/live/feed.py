"""One camera's thread, which keeps its newest frame ready and reopens it when it fails."""

import math
import re
import time
from collections import Counter
from contextlib import closing
from threading import Condition, Event, Thread

from camera_ingest.live.gstreamer.stream import PipelineStream
from camera_ingest.live.rate_check import RateCheck
from camera_ingest.live.stream import LiveFrame, Loan, Stream
from camera_ingest.live.v4l2.stream import DeviceStream
from lanestack_core.errors import InputError
from lanestack_core.rig import RigCamera
from lanestack_core.source_kind import is_pipeline, without_passwords

COUNTS = ("frames", "dropped", "lost", "unreadable", "reopened")
OPENING_S = 5.0
SILENCE_S = 2.0
RETRY_S = 0.5
_SILENT_FRAMES = 3  # a slow camera is given this many periods
_POLL_S = 0.1
_UNKNOWN_CLOCK = "the driver's clock is unknown, so stamps are estimated"
_LINE_BREAK = re.compile(r"\s*\\?[\r\n]\s*")


class Feed(Thread):
    """Opening, decoding and closing can each block for seconds, so none happens on the reader's thread.

    `changed` is shared by all feeds. It guards the frames, and is held for `lend` and `give_back`. `failure` is why
    the camera is down, `start_failure` why its first opening failed, and `bug` an exception that ended the thread.
    """

    def __init__(self, camera: RigCamera, changed: Condition) -> None:
        super().__init__(name=f"camera {camera.name}", daemon=True)
        self.camera = camera
        self.counts = Counter(dict.fromkeys(COUNTS, 0))
        self.warnings: dict[str, str] = {}
        self.failure: InputError | None = None
        self.start_failure: InputError | None = None
        self.bug: Exception | None = None
        self.tried, self.stopping = Event(), Event()
        self._changed = changed
        self._kind: type[Stream] = PipelineStream if is_pipeline(camera.source) else DeviceStream
        self._waiting: Loan | None = None
        self._lent: Loan | None = None
        self._first_place = ""
        self._opening_since_s = math.inf

    @property
    def problem(self) -> str:
        """Why the camera is down, if it is. A pipeline is not quoted, since it may hold a password."""
        if failure := self.failure:
            return failure.cause if self._kind is PipelineStream else str(failure)
        return "its driver does not answer" if time.monotonic() - self._opening_since_s > OPENING_S else ""

    @property
    def has_frame(self) -> bool:
        return self._waiting is not None

    def lend(self) -> LiveFrame | None:
        self._lent, self._waiting = self._waiting, None
        if self._lent is None:
            return None
        self.counts["frames"] += 1
        return self._lent.live

    def give_back(self) -> None:
        if self._lent:
            self._lent.give_back()
            self._lent = None
            if self.failure:
                self._changed.notify_all()

    def run(self) -> None:
        try:
            while not self.stopping.is_set():
                self._open_and_follow()
                self.stopping.wait(RETRY_S)
        except Exception as error:
            with self._changed:
                self.bug = error
                self._changed.notify_all()
        finally:
            self.tried.set()

    def _open_and_follow(self) -> None:
        self._opening_since_s = time.monotonic()
        try:
            stream = self._kind(self.camera, self.counts)
        except InputError as error:
            self._fail(error)
            return
        self._opening_since_s = math.inf
        with closing(stream):
            self._check_place(stream.place)
            if not stream.fails_late:
                self.tried.set()
            try:
                self._follow(stream)
            except InputError as error:
                self._fail(error)
            with self._changed:  # the reader's pixels go with the stream
                self._changed.wait_for(lambda: self.stopping.is_set() or not (self._waiting or self._lent))
                self._waiting = self._lent = None

    def _follow(self, stream: Stream) -> None:
        heard_s, patience_s, rate = time.monotonic(), stream.patience_s, RateCheck(self.camera.rate_hz)
        while not self.stopping.is_set():
            if loan := stream.newest(_POLL_S):
                heard_s, patience_s = time.monotonic(), SILENCE_S
                stream.last_fault = ""
                self.warnings["rate"] = rate.warning(loan.live.frame.stamp_ns)
                self.warnings["clock"] = _UNKNOWN_CLOCK if stream.clock.estimated else ""
                self._offer(loan)
            elif time.monotonic() - heard_s > (limit_s := max(patience_s, _SILENT_FRAMES * stream.period_s)):
                cause = f"no readable frame ({stream.last_fault})" if stream.last_fault else "no frame"
                raise InputError(self.camera.source, f"{cause} for {limit_s:.3g} s")

    def _offer(self, loan: Loan) -> None:
        with self._changed:
            if self._waiting:
                self._waiting.give_back()
                self.counts["dropped"] += 1
            self.counts["reopened"] += self.failure is not None
            self._waiting, self.failure = loan, None
            self._changed.notify_all()
        self.tried.set()

    def _fail(self, error: InputError) -> None:
        """Keeps the error on one line, and without its traceback, which holds the stream's frames."""
        source = _LINE_BREAK.sub(" ", error.source)
        self.failure = InputError(without_passwords(source), without_passwords(error.cause))
        if not self.tried.is_set():
            self.start_failure = self.failure
        self.tried.set()

    def _check_place(self, place: str) -> None:
        self._first_place = self._first_place or place
        moved = f"was at {self._first_place} and is now at {place}: check that it is the same camera"
        self.warnings["place"] = moved if place != self._first_place else ""
