"""The live fusion, planner and follower processes among faults. How soon they stop is the benchmark's to say."""

import json
import subprocess
import sys

import pytest

from .conftest import PATIENCE_S

PROGRAM = """
import json
from lanestack_cli.nodes.stop_bench import running_nodes
with running_nodes(rate_hz=10, steady_frames=3) as bench:
    print(json.dumps({fault: sorted(bench.trial(fault).said) for fault in %r}))
"""
SAID = {
    "lanes_stamp_stuck": "stop: no fresh scene on /bev/scene",
    "odometry_silent": "braking: no fresh odometry on /odom",
    "odometry_nan": "braking: odometry is not finite",
    "bev_fusion": "the bev_fusion node was killed by SIGKILL, and has been restarted",
}


@pytest.mark.ros
def test_each_fault_is_named_and_braked_for_and_the_car_then_drives_on():
    ran = subprocess.run([sys.executable, "-c", PROGRAM % [*SAID]], capture_output=True, text=True, timeout=PATIENCE_S)
    assert ran.returncode == 0, ran.stderr
    said = json.loads(ran.stdout)
    assert [fault for fault, text in SAID.items() if text not in said[fault]] == [], said
