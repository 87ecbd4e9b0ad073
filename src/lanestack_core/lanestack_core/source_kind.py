"""Whether a source, as the user typed it, is a camera that the stack opens itself."""

import os
import re
import stat
from pathlib import Path

_V4L2_MAJOR = 81
_PIPELINE = re.compile(
    r"""\s*(
        gst-launch-1\.0\s
        | [a-z][\w-]*src (\s*$ | \s*! | \s+[\w-]+\s*= | \s+\\)  # a source element, alone or with what may follow one
        | uri(de|source)\w+ \s+[\w-]+\s*=                       # the sources that are not named so
        | [a-z][\w-]*\s (.*\s)? !\s                             # any other element, linked to a next
    )""",
    re.VERBOSE | re.DOTALL,
)
_PASSWORD = re.compile(r"""(?<=://)([^\s/:@]*:)[^\s/]+(?=@)|(\b(?:user|proxy)-pw\s*=\s*)(?:"[^"]*"|'[^']*'|\S+)""")


def is_live_device(source: str) -> bool:
    """A V4L2 device, plugged in or not, or a GStreamer pipeline."""
    return is_v4l2_device(source) or is_pipeline(source)


def is_v4l2_device(source: str) -> bool:
    """A name in /dev that is absent counts, since udev removes an unplugged camera's node and the links to it."""
    try:
        status = Path(source).stat()
    except (OSError, ValueError):
        return source.startswith("/dev/") and not source.startswith("/dev/shm/")
    return stat.S_ISCHR(status.st_mode) and os.major(status.st_rdev) == _V4L2_MAJOR


def is_pipeline(source: str) -> bool:
    """A file of that name wins."""
    return bool(_PIPELINE.match(source)) and not os.path.exists(source)  # noqa: PTH110 (pathlib fails on long names)


def without_passwords(text: str) -> str:
    """A network camera's pipeline, or an error about it, for logs and summaries that are passed around."""
    return _PASSWORD.sub(r"\1\2***", text)
