"""The Fast DDS profile that the nodes will start with."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine
from lanestack_core.ros.transport import transport_environment

_VARIABLE = "FASTRTPS_DEFAULT_PROFILES_FILE"
_DEFAULT_SEGMENT_BYTES = 512 * 2**10
_FEW_FRAMES_BYTES = 16 * 2**20
_USE_OURS = f"Unset {_VARIABLE}, so that the nodes take the stack's own profile."


def check(machine: Machine) -> Iterator[Finding]:
    profile = _profile(machine)
    if not (segment := segment_bytes(machine)):
        yield Finding("warning", f"{_VARIABLE} is {profile!r}, which is no readable profile", _USE_OURS)
    elif segment < _FEW_FRAMES_BYTES:
        found = f"{profile} gives segments of {segment / 2**20:g} MiB, which lose most raw images"
        yield Finding("warning", found, f"{_USE_OURS} Or raise its segment_size.")
    else:
        yield Finding("ok", f"Fast DDS has segments of {segment / 2**20:g} MiB, from {profile}")


def segment_bytes(machine: Machine) -> int | None:
    """What each node takes of /dev/shm, or None if the profile cannot be read."""
    try:
        sizes = ElementTree.fromstring(Path(_profile(machine)).read_bytes()).iterfind(".//{*}segment_size")
        return max((int(size.text or "") for size in sizes), default=_DEFAULT_SEGMENT_BYTES)
    except (OSError, ValueError, ElementTree.ParseError):
        return None


def _profile(machine: Machine) -> str:
    return {**transport_environment(), **machine.environment}[_VARIABLE]
