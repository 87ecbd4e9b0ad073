"""Ctrl-C as a request to finish the frame in hand and close the recording."""

import multiprocessing
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event


@contextmanager
def interruption() -> Iterator[Event]:
    """The event is set by SIGINT or SIGTERM, and when the terminal closes, unless that is ignored as under nohup."""
    requested = Event()
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    earlier = {number: signal.signal(number, lambda *_: requested.set()) for number in numbers}
    try:
        yield requested
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def end_with_the_command() -> None:
    """For a thread of a worker process, which would otherwise outlive a command that was killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
