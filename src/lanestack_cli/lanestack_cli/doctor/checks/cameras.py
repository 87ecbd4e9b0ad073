"""The V4L2 cameras and their formats."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine, ProbeError

_FORMATS_SHOWN = 4


def check(machine: Machine) -> Iterator[Finding]:
    try:
        cameras = machine.ask(probe)
    except ProbeError as error:
        yield Finding("warning", f"the cameras cannot be listed: {error}", "See `sudo dmesg` for a driver's errors.")
        return
    if not cameras:
        yield Finding("note", "no V4L2 camera", _how_to_add_one(machine))
    for camera in cameras:
        title, formats = " ".join(filter(None, [camera["path"], camera["name"]])), camera["formats"]
        if camera["problem"]:
            yield Finding("warning", f"{title}: {camera['problem']}", _fix(machine, camera))
        else:
            more = f", and {len(formats) - _FORMATS_SHOWN} more" if len(formats) > _FORMATS_SHOWN else ""
            yield Finding("ok", f"{title}: {', '.join(formats[:_FORMATS_SHOWN])}{more}")


def probe() -> list[dict[str, Any]]:
    from camera_ingest.live import list_cameras

    return [asdict(camera) for camera in list_cameras()]


def _how_to_add_one(machine: Machine) -> str:
    if machine.is_container:
        return "If one is plugged in, give the container the host's /dev, as docker/compose.yaml does."
    if machine.is_jetson:
        return "A CSI camera needs its overlay: run `sudo /opt/nvidia/jetson-io/jetson-io.py`, and reboot."
    return "Videos, bags and a driver's topics need none."


def _fix(machine: Machine, camera: dict[str, Any]) -> str:
    if "permission" not in camera["problem"]:
        return f"Compare `v4l2-ctl -d {camera['path']} --list-formats-ext` with docs/cameras.md, or use GStreamer."
    if machine.is_container:
        return "Give the container the device and the group video, as docker/compose.yaml does."
    return "Run `sudo usermod -aG video $USER` and log in again."
