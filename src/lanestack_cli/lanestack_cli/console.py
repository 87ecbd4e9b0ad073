"""What the commands show: results on standard output, and all else on standard error."""

import ctypes
import json
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

# Paths and topics are the user's text, so nothing in them is markup, and a long line is not broken.
_console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


def say(line: str) -> None:
    _console.print(line)


def print_result(result: Mapping[str, object], as_json: bool) -> None:
    print(json.dumps(result) if as_json else "\n".join(f"{name}: {value}" for name, value in result.items()))


@contextmanager
def quiet_decoders() -> Iterator[None]:
    """libpng and libtiff print their own lines about a damaged file, which our one line makes needless."""
    with Path(os.devnull).open("wb") as nowhere, _redirected(2, nowhere.fileno()):
        yield


@contextmanager
def results_alone() -> Iterator[None]:
    """What a library such as Argus prints meanwhile goes to standard error."""
    with _redirected(1, 2):
        yield


@contextmanager
def _redirected(descriptor: int, target: int) -> Iterator[None]:
    saved = os.dup(descriptor)
    try:
        os.dup2(target, descriptor)
        yield
    finally:
        ctypes.CDLL(None).fflush(None)
        os.dup2(saved, descriptor)
        os.close(saved)


@contextmanager
def progress_bar(label: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each item. The bar shows on a terminal only."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    with Progress(*columns, console=_console, transient=True, disable=not _console.is_terminal) as progress:
        task = progress.add_task(label, total=total)
        yield lambda: progress.advance(task)
