"""GStreamer and, on a Jetson, the Argus service behind `nvarguscamerasrc`."""

from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_INSTALL = "Run `sudo apt install libgstreamer1.0-0 gstreamer1.0-plugins-base gstreamer1.0-plugins-good`."
_ARGUS_PLUGIN = "/usr/lib/aarch64-linux-gnu/gstreamer-1.0/libgstnvarguscamerasrc.so"
_ARGUS_SOCKET = "/tmp/argus_socket"


def check(machine: Machine) -> Iterator[Finding]:
    try:
        version = machine.ask(probe)
    except ProbeError as error:
        yield Finding("warning", f"GStreamer does not work: {error}", _INSTALL)
        return
    if not version:
        yield Finding("note", "GStreamer is not installed, so no source can be a pipeline", _INSTALL)
        return
    yield Finding("ok", f"GStreamer {version}")
    if machine.is_jetson:
        yield _argus(machine)


def probe() -> str:
    from camera_ingest.live import gstreamer_version

    return gstreamer_version()


def _argus(machine: Machine) -> Finding:
    if not machine.has(_ARGUS_PLUGIN):
        fix = "On the board itself, run `sudo apt install nvidia-l4t-gstreamer`."
        return Finding("note", "there is no nvarguscamerasrc, which CSI cameras need for the ISP", fix)
    if not machine.path(_ARGUS_SOCKET).is_socket():
        fix = "On the board itself, run `sudo systemctl restart nvargus-daemon`."
        if machine.is_container:
            fix += f" Then start the container anew, with {_ARGUS_SOCKET} mounted."
        return Finding("warning", f"nvarguscamerasrc has no service at {_ARGUS_SOCKET}", fix)
    return Finding("ok", "nvarguscamerasrc and its service's socket are there")
