"""Faults in the closed loop. The whole suite takes minutes, so here they strike one after another."""

from typing import get_args

import pytest
import yaml

from drive_sim.faults.spec import Kind, Node
from drive_sim.scenarios import load_suite

from .test_sim import sim  # noqa: F401

BENDS = {"map": {"lanes": 1, "curviness": 1, "speed_limit_mps": 13}, "cameras": {"rate_hz": 5}, "settle_s": 0.5}
REPORTS = {
    "camera": {
        "camera_dead": "no fresh scene on /bev/scene",
        "camera_frozen": "the camera is frozen",
        "camera_blinded": "the camera is blinded",
        "frames_out_of_order": "frames come out of order",
        "lanes_nan": "NaN",
        "disk_full": "No space left on device",
    },
    "odometry": {
        "odometry_dead": "no fresh odometry on /odom",
        "odometry_frozen": "odometry repeats itself",
        "odometry_nan": "odometry is not finite",
        "odometry_jump": "odometry has jumped",
        "odometry_out_of_order": "odometry comes out of order",
    },
    "node": {"bev_fusion": "no fresh scene", "planner": "no fresh trajectory", "follower": "has been restarted"},
}


@pytest.fixture
def drive(sim, tmp_path):  # noqa: F811
    def run(faults, status=0):
        (tmp_path / "mine.yaml").write_text(yaml.safe_dump(BENDS | {"faults": faults}))
        return sim("mine.yaml", status=status)

    return run


def test_the_suite_has_every_fault_and_kills_every_node():
    faults = [fault for scenario in load_suite("faults").scenarios.values() for fault in scenario.faults]
    assert {fault.kind for fault in faults} == set(get_args(Kind))
    assert {fault.node for fault in faults} == {None, *get_args(Node)}


@pytest.mark.parametrize("group", REPORTS)
def test_each_fault_is_reported_and_the_car_drives_on_in_its_lane(drive, group):
    named = [{"kind": "node_killed", "node": name} if group == "node" else {"kind": name} for name in REPORTS[group]]
    report = drive([fault | {"at_s": 1.5 + 2 * index, "for_s": 0.9} for index, fault in enumerate(named)])
    for fault, expected in zip(report["results"][0]["faults"]["injected"], REPORTS[group].values(), strict=True):
        assert expected in fault["report"]
    assert (report["completed"], report["faults"]["recovered"], report["faults"]["left_lane"]) == (1, 1, 0)
    assert report["comfort"]["max_braking_mps2"] > 1


@pytest.mark.parametrize("kind", ["camera_dead", "odometry_dead"])
def test_a_lasting_fault_ends_in_a_standstill_in_the_lane(drive, kind):
    report = drive([{"kind": kind, "at_s": 2}])
    assert report["faults"] == {"injected": 1, "reported": 1, "stopped": 1, "recovered": 0, "left_lane": 0}
    assert (report["completed"], report["km"] < 0.08) == (1, True)


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        ({"kind": "camera-dead"}, "camera_dead"),
        ({"kind": "node_killed"}, "node_killed needs a node"),
        ({"kind": "camera_dead", "node": "planner"}, "node goes with node_killed"),
        ({"kind": "camera_dead", "at_s": [3, 1]}, "at_s"),
        ({"kind": "camera_dead", "until_s": 3}, "until_s"),
    ],
)
def test_a_mistake_in_a_fault_is_named(drive, fault, expected):
    assert expected in drive([fault], status=2)
