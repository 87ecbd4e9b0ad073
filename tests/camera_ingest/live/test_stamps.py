import platform
import time
from types import SimpleNamespace

import numpy as np
import pytest

from camera_ingest.live import clock
from camera_ingest.live.arm_counter import arm_counter
from camera_ingest.live.clock import DriverClock
from camera_ingest.live.rate_check import RateCheck

MS, S = 10**6, 10**9


@pytest.fixture
def now(monkeypatch):
    """Each clock is `ns` plus its own start."""
    now = SimpleNamespace(ns=0, system=1_700_000_000 * S, monotonic=500 * S, counter=521 * S, boot=900 * S)
    clocks = SimpleNamespace(time_ns=lambda: now.ns + now.system, monotonic_ns=lambda: now.ns + now.monotonic)
    monkeypatch.setattr(clock, "time", clocks)
    monkeypatch.setattr(clock, "_boot_time_ns", lambda: now.ns + now.boot)
    monkeypatch.setattr(clock, "arm_counter", lambda: lambda: now.ns + now.counter)
    return now


@pytest.mark.parametrize("name", ["monotonic", "system", "counter", "boot"])
def test_a_known_clock_is_converted_exactly_however_late_the_frame_is_read(now, name):
    driver = DriverClock()
    for exposed_ns, delay_ns in ((0, 30 * MS), (33 * MS, 5 * MS), (66 * MS, 4 * S)):
        now.ns = exposed_ns + delay_ns
        assert driver.system_ns(exposed_ns + getattr(now, name)) == exposed_ns + now.system
        assert not driver.estimated


def test_stamps_follow_the_system_clock_when_it_is_set(now):
    driver = DriverClock()
    driver.system_ns(now.monotonic)
    now.ns, now.system = 40 * MS, now.system + 3600 * S
    assert driver.system_ns(now.monotonic + 33 * MS) == now.system + 33 * MS


@pytest.mark.parametrize("drift", [-1e-4, 0, 1e-4])
def test_an_unknown_clock_keeps_its_spacing_through_jitter_and_drift(now, drift):
    driver, dice, lateness_ms = DriverClock(), np.random.default_rng(0), []
    for exposed_ns in range(0, 200 * S, 40 * MS):
        now.ns = exposed_ns + 10 * MS + round(dice.exponential(5 * MS))
        stamp_ns = driver.system_ns(7 * S + round(exposed_ns * (1 + drift)))
        lateness_ms.append((stamp_ns - now.system - exposed_ns) / MS)
    assert driver.estimated
    assert lateness_ms[100:] == pytest.approx([10.5] * 4900, abs=1.2)


@pytest.mark.parametrize("stuck_ns", [0, 500 * S])
def test_stamps_that_stand_still_give_the_time_of_arrival(now, stuck_ns):
    driver = DriverClock()
    for now.ns in (0, 33 * MS, 70 * MS):
        assert driver.system_ns(stuck_ns) == now.system + now.ns
    assert driver.estimated


def test_one_wild_stamp_does_not_spoil_the_next(now):
    driver = DriverClock()
    for now.ns, wild_ns in ((0, 0), (33 * MS, 77 * S), (66 * MS, 0), (99 * MS, -77 * S), (132 * MS, 0)):
        assert driver.system_ns(now.monotonic + now.ns + wild_ns) == now.system + now.ns


@pytest.mark.skipif(platform.machine() != "aarch64", reason="needs an ARM processor")
def test_the_arm_counter_counts_nanoseconds():
    counter = arm_counter()
    counter_ns, monotonic_ns = counter(), time.monotonic_ns()
    time.sleep(0.2)
    assert counter() - counter_ns == pytest.approx(time.monotonic_ns() - monotonic_ns, rel=0.05)


def test_a_missed_rate_is_told_while_it_lasts():
    check = RateCheck(30)
    slow = {check.warning(stamp_ns) for stamp_ns in range(0, 9 * S, S // 15)}
    assert slow == {"", "runs at 15 Hz, but rate_hz is 30"}
    assert [check.warning(stamp_ns) for stamp_ns in range(9 * S, 14 * S, S // 30)][-1] == ""
