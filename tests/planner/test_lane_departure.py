from types import SimpleNamespace

import numpy as np
import pytest

from lanestack_core.vehicle import Vehicle
from planner.gates.lane_departure import violation


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize(("end", "expected"), [(0, 0), (2.3, 0), (3, 0.6), (-1.3, 0), (-2, 0.6)])
def test_a_start_beside_the_lane_excuses_that_side_alone(side, end, expected):
    vehicle = Vehicle()
    goal = SimpleNamespace(half_width_m=1 + vehicle.width_m / 2, known_m=20)
    offsets = side * np.array([[2, end, 9]])  # the last is beyond the known road
    candidates = SimpleNamespace(goals=[goal], station=np.array([[0, 15, 30]]), offset=offsets)

    assert violation(candidates, SimpleNamespace(vehicle=vehicle, impatience=0)) == pytest.approx([expected])
