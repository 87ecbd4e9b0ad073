import socket

import pytest

from lanestack_cli.doctor.checks import board, clocks, gstreamer, power_mode, shadowing

AGX = ["MAXN", "MODE_15W", "MODE_30W", "MODE_50W"]
NANO = ["15W", "7W"]
NANO_SUPER = ["15W", "25W", "MAXN_SUPER", "7W"]
NX_SUPER = ["MAXN_SUPER", "10W", "15W", "25W", "40W"]


def power_files(names, current):
    modes = [f"< POWER_MODEL ID={number} NAME={name} >\nGPU MAX_FREQ -1\n" for number, name in enumerate(names)]
    comment = "# < POWER_MODEL ID=9 NAME=99W >\n"
    return {"/etc/nvpmodel.conf": comment + "\n".join(modes), "/var/lib/nvpmodel/status": f"pmode:{current:04}"}


@pytest.mark.parametrize("check", [board, power_mode, clocks, shadowing])
def test_other_machines_hear_nothing_of_jetsons(computer, check):
    assert list(check.check(computer())) == []


def test_the_board_and_its_release_are_named(jetson):
    [finding] = board.check(jetson())
    assert (finding.status, finding.found) == ("ok", "NVIDIA Jetson AGX Orin Developer Kit with Jetson Linux 36.4.3")


@pytest.mark.parametrize("release", ["# R36 (release), REVISION: 3.0, GCID: 1", "# R35 (release), REVISION: 6.0"])
def test_an_older_jetpack_is_reported(jetson, release):
    [finding] = board.check(jetson({"/etc/nv_tegra_release": release}))
    assert (finding.status, finding.fix) == ("warning", "Flash JetPack 6.2.")


def test_a_bare_container_on_a_jetson_says_what_it_cannot_see(computer):
    machine = computer({"/.dockerenv": "", "/sys/devices/soc0/family": "Tegra\n"})
    findings = [finding for check in (board, power_mode, clocks) for finding in check.check(machine)]
    assert [finding.status for finding in findings] == ["note"] * 3
    assert "Mount /etc/nv_tegra_release" in findings[0].fix


@pytest.mark.parametrize(
    ("names", "current"), [(AGX, 0), (AGX, 3), (NANO, 0), (NANO_SUPER, 1), (NANO_SUPER, 2), (NX_SUPER, 4)]
)
def test_the_largest_budget_and_the_uncapped_mode_are_fine(jetson, names, current):
    [finding] = power_mode.check(jetson(power_files(names, current)))
    assert (finding.status, finding.found) == ("ok", names[current])


@pytest.mark.parametrize(
    ("names", "current", "advice"),
    [
        (AGX, 2, "`sudo nvpmodel -m 3` for MODE_50W or `sudo nvpmodel -m 0` for MAXN."),
        (NANO, 1, "run `sudo nvpmodel -m 0` for 15W."),
        (NANO_SUPER, 0, "`sudo nvpmodel -m 1` for 25W or `sudo nvpmodel -m 2` for MAXN_SUPER."),
        (NX_SUPER, 3, "`sudo nvpmodel -m 4` for 40W or `sudo nvpmodel -m 0` for MAXN_SUPER."),
    ],
)
def test_a_capped_mode_gets_this_modules_own_numbers(jetson, names, current, advice):
    [finding] = power_mode.check(jetson(power_files(names, current)))
    assert finding.status == "warning"
    assert finding.fix.endswith(advice)


@pytest.mark.parametrize(("names", "told"), [(NANO, True), (NANO_SUPER, False)])
def test_a_nano_without_super_modes_is_told_of_them(jetson, names, told):
    findings = power_mode.check(jetson(power_files(names, 0), model="NVIDIA Jetson Orin Nano Developer Kit"))
    assert any("Super modes" in finding.found for finding in findings) == told


@pytest.mark.parametrize(
    ("gpu_low", "cpu_governor", "status", "found"),
    [
        (306, "schedutil", "warning", "GPU between 306 and 918 MHz, CPU between 729 and 1344 MHz"),
        (918, "schedutil", "warning", "GPU at 918 MHz, CPU between 729 and 1344 MHz"),
        (918, "performance", "ok", "GPU at 918 MHz, CPU at 1344 MHz"),
    ],
)
def test_clocks_that_may_fall_are_reported(jetson, gpu_low, cpu_governor, status, found):
    gpu, cpu = "/sys/class/devfreq/17000000.gpu", "/sys/devices/system/cpu/cpufreq/policy"
    files = {
        f"{gpu}/min_freq": f"{gpu_low}000000\n",
        f"{gpu}/max_freq": "918000000\n",
        f"{cpu}0/scaling_min_freq": "729600\n",
        f"{cpu}0/scaling_max_freq": "1344000\n",
        f"{cpu}0/scaling_governor": f"{cpu_governor}\n",
        f"{cpu}4/scaling_min_freq": "",
    }
    [finding] = clocks.check(jetson(files))
    assert (finding.status, finding.found) == (status, found)
    assert ("jetson_clocks" in finding.fix) == (status == "warning")


def test_argus_needs_its_plugin_and_then_its_socket(jetson, monkeypatch):
    monkeypatch.setattr("lanestack_cli.doctor.machine.Machine.ask", lambda *_: "1.20.3")
    assert "nvidia-l4t-gstreamer" in list(gstreamer.check(jetson()))[-1].fix

    plugin = "/usr/lib/aarch64-linux-gnu/gstreamer-1.0/libgstnvarguscamerasrc.so"
    machine = jetson({plugin: "", "/tmp/other": ""})
    assert "nvargus-daemon" in list(gstreamer.check(machine))[-1].fix

    monkeypatch.chdir(machine.path("/tmp"))  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as daemon:
        daemon.bind("argus_socket")
    assert [finding.status for finding in gstreamer.check(machine)] == ["ok", "ok"]


@pytest.mark.parametrize(
    ("change", "status", "advice"),
    [
        ({}, "ok", ""),
        ({"sees_system": False}, "error", "--system-site-packages"),
        ({"versions": {"numpy": ["2.2.6", "1.21.5"]}}, "error", "numpy==1.26.*"),
        ({"versions": {"numpy": ["1.21.5"]}}, "error", "numpy==1.26.*"),
        ({"versions": {"numpy": ["2.2.6"]}, "python": "3.12"}, "ok", ""),
        ({"versions": {"opencv-python-headless": ["4.12"]}}, "warning", "pip uninstall opencv-python-headless"),
        ({"versions": {"torch": ["2.9.1", "2.5.0a0"]}}, "warning", "pip uninstall torch"),
    ],
)
def test_packages_that_hide_jetpacks(jetson, monkeypatch, change, status, advice):
    installed = {"python": "3.10", "sees_system": True, "versions": {"numpy": ["1.26.4", "1.21.5"]}} | change
    monkeypatch.setattr("lanestack_cli.doctor.machine.Machine.ask", lambda *_: installed)
    [finding] = shadowing.check(jetson({"/usr/lib/python3.10/dist-packages/cv2/__init__.py": ""}))
    assert finding.status == status
    assert advice in finding.fix


def test_a_hidden_copy_is_listed_after_the_one_that_is_imported(computer):
    machine = computer({"/python/torch-0.1.dist-info/METADATA": "Name: Torch\nVersion: 0.1\n"})
    first, hidden, *_ = machine.ask(shadowing.probe)["versions"]["torch"]
    assert (first, hidden[:2]) == ("0.1", "2.")
