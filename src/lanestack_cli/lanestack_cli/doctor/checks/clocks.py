"""Whether a Jetson's clocks are pinned. Left to scale, they fall between frames, and each frame starts slowly."""

from collections.abc import Iterator

from lanestack_cli.doctor.finding import Finding
from lanestack_cli.doctor.machine import Machine

# The folders, the start of their files' names, and their unit in a MHz.
_CLOCKS = {
    "GPU": ("/sys/class/devfreq/17000000.*", "", 1_000_000),
    "CPU": ("/sys/devices/system/cpu/cpufreq/policy*", "scaling_", 1000),
}


def check(machine: Machine) -> Iterator[Finding]:
    if not machine.is_jetson:
        return
    ranges = {name: found for name, clock in _CLOCKS.items() if (found := _widest_range_mhz(machine, *clock))}
    words = ", ".join(
        f"{name} at {high} MHz" if low == high else f"{name} between {low} and {high} MHz"
        for name, (low, high) in ranges.items()
    )
    if not ranges:
        yield Finding("note", "/sys shows no clocks", "Run `sudo jetson_clocks --show` on the board itself.")
    elif all(low == high for low, high in ranges.values()):
        yield Finding("ok", words)
    else:
        yield Finding("warning", words, "For steady latency, run `sudo jetson_clocks` after each boot.")


def _widest_range_mhz(machine: Machine, folders: str, prefix: str, unit: int) -> tuple[int, int] | None:
    ranges = []
    for folder in machine.glob(folders):
        low, high, governor = (machine.read(f"{folder}/{prefix}{key}") for key in ("min_freq", "max_freq", "governor"))
        if low.isdecimal() and high.isdecimal():  # the files of cores that are off cannot be read
            ranges.append((int(high if governor == "performance" else low) // unit, int(high) // unit))
    return max(ranges, key=lambda each: each[1] - each[0], default=None)
