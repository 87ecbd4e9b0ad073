"""Clips' folders, written by a thread of their own, so that a slow disk holds up no frame."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

import cv2

from data_engine.mining.buffer import Shot
from data_engine.mining.clip import PICTURE_FILE, Clip
from lanestack_core.arrays import Array
from lanestack_core.atomic_file import write_atomically
from lanestack_core.bags.sensor_bag import SensorBag
from lanestack_core.errors import InputError


class ClipWriter:
    """A clip is a valid bag after every frame. Once a write has failed, `failure` says why, and no other is tried.

    When more than `limit_bytes` wait for the disk, a `patient` writer waits too, and any other refuses the shot.
    """

    def __init__(self, folder: Path, limit_bytes: float, patient: bool) -> None:
        self.failure: InputError | None = None
        self._folder, self._limit_bytes, self._patient = folder, limit_bytes, patient
        self._thread = ThreadPoolExecutor(1, "clips")
        self._waiting: deque[tuple[Future[None], int]] = deque()
        self._bag: SensorBag | None = None

    def begin(self, clip: Clip, camera_name: str, picture_bgr: Array) -> None:
        self._submit(partial(self._begin, clip.model_copy(deep=True), camera_name, picture_bgr))

    def add(self, shot: Shot) -> bool:
        while self._waiting and (self._waiting[0][0].done() or (self._patient and self._is_full(shot))):
            self._waiting.popleft()[0].result()
        if self._is_full(shot):
            return False
        self._submit(partial(self._add, shot), shot.size_bytes)
        return True

    def end(self, clip: Clip) -> None:
        self._submit(partial(self._end, clip))

    def close(self) -> None:
        self._thread.shutdown()
        for future, _ in self._waiting:
            future.result()

    def _is_full(self, shot: Shot) -> bool:
        waiting_bytes = sum(size for _, size in self._waiting)
        return waiting_bytes > 0 and waiting_bytes + shot.size_bytes > self._limit_bytes

    def _submit(self, write: Callable[[], None], size_bytes: int = 0) -> None:
        self._waiting.append((self._thread.submit(self._attempt, write), size_bytes))

    def _attempt(self, write: Callable[[], None]) -> None:
        try:
            if not self.failure:
                write()
        except InputError as error:
            self.failure = error
        except OSError as error:
            self.failure = InputError(self._folder, f"cannot be written: {error.strerror}")

    def _begin(self, clip: Clip, camera_name: str, picture_bgr: Array) -> None:
        self._bag = SensorBag(folder := self._folder / clip.name, camera_name)
        clip.save(folder)
        write_atomically(folder / PICTURE_FILE, cv2.imencode(".jpg", picture_bgr)[1].tobytes())

    def _add(self, shot: Shot) -> None:
        assert self._bag
        for reading in shot.imu:
            self._bag.add_imu(reading)
        self._bag.add_inputs(shot.frame, shot.camera, shot.odometry)
        self._bag.commit()

    def _end(self, clip: Clip) -> None:
        assert self._bag
        self._bag.close()
        clip.save(self._folder / clip.name)
