"""A run's output folder, in which a recording that is cut off is found where a whole one would be."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from lanestack_cli.job import RESULTS
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output


@contextmanager
def results_in_place(folder: Path, overwrite: bool, worth_keeping: Callable[[], bool]) -> Iterator[None]:
    """Earlier results wait in a hidden folder. They come back unless the new ones are worth keeping at the end."""
    check_output(folder, RESULTS, overwrite)
    created = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        aside = Path(tempfile.mkdtemp(prefix=".earlier-", dir=folder))
    except OSError as error:
        raise InputError(folder, f"cannot be written: {error.strerror}") from error
    _move(folder, aside)
    with suppress(OSError):  # it holds earlier results
        aside.rmdir()
    try:
        yield
    finally:
        if not worth_keeping():
            for result in (folder / name for name in RESULTS):
                if result.is_dir():
                    shutil.rmtree(result)
                result.unlink(missing_ok=True)
            _move(aside, folder)
        shutil.rmtree(aside, ignore_errors=True)
        for path in created:
            with suppress(OSError):  # it holds the results
                path.rmdir()


def _move(source: Path, target: Path) -> None:
    for name in RESULTS:
        with suppress(FileNotFoundError):
            (source / name).rename(target / name)
