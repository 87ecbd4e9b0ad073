"""A Jetson's power mode. Modes go by name, since their numbers differ from module to module."""

import re
from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine

# What nvpmodel keeps. Unlike the program, these can be mounted in a container.
_MODES, _STATUS = "/etc/nvpmodel.conf", "/var/lib/nvpmodel/status"


def check(machine: Machine) -> Iterator[Finding]:
    if not machine.is_jetson:
        return
    declared = re.findall(r"^< POWER_MODEL ID=(\d+) NAME=(\S+) >", machine.read(_MODES), re.MULTILINE)
    modes = {int(number): name for number, name in declared}
    status = re.search(r"pmode:(\d+)", machine.read(_STATUS))
    if not status or int(status[1]) not in modes:
        yield Finding("note", f"{_MODES} and {_STATUS} name no mode", "Run `sudo nvpmodel -q` on the board itself.")
        return

    mode = modes[int(status[1])]
    uncapped = [number for number, name in modes.items() if name.startswith("MAXN")]
    largest = max(modes, key=lambda number: _budget_w(modes[number]))
    if int(status[1]) in uncapped or _budget_w(mode) == _budget_w(modes[largest]):
        yield Finding("ok", mode)
    else:
        choices = " or ".join(f"`sudo nvpmodel -m {number}` for {modes[number]}" for number in [largest, *uncapped])
        yield Finding("warning", f"{mode} caps the clocks", f"If the supply and the cooling allow it, run {choices}.")

    if re.search("Orin (Nano|NX)", machine.model) and "MAXN_SUPER" not in modes.values():
        yield Finding(
            "note",
            "this module's faster Super modes are not installed",
            "Flash JetPack 6.2 with the carrier board's Super configuration.",
        )


def _budget_w(name: str) -> int:
    watts = re.search(r"(\d+)W", name)
    return int(watts[1]) if watts else 0
