import numpy as np
import pytest

from lanestack_core import polyline
from planner.curves import faired
from planner.options.body import axle_reference
from planner.reference import STATIONS_M, Reference
from planner.steering import FREELY, OFFSET, Steering, steer

from .roads import VEHICLE


def curve(curvature, behind=0):
    points = np.cumsum(np.exp(1j * np.cumsum(curvature)))
    return (points - points[behind])[:, None].view(float)


@pytest.mark.parametrize("seed", range(5))
def test_fairing_solves_its_least_squares(seed):
    random = np.random.default_rng(seed)
    count = random.integers(4, 40)
    points, weights = random.normal(0, 5, (count, 2)), random.uniform(0.1, 3, count)
    kinks = np.diff(np.eye(count), 3, axis=0)
    expected = np.linalg.solve(np.diag(weights) + 2.0**6 * kinks.T @ kinks, weights[:, None] * points)
    np.testing.assert_allclose(faired(points, weights, 2.0), expected, atol=1e-8)


@pytest.mark.parametrize("seed", range(5))
def test_a_point_beside_a_reference_is_located_where_it_was_put(seed):
    random = np.random.default_rng(seed)
    reference, rows = Reference.arc(random.uniform(-0.03, 0.03)), random.integers(0, 60, 20)
    offsets = random.uniform(-4, 4, 20)
    points = reference.points[rows] + 1j * offsets * np.exp(1j * reference.heading[rows])
    np.testing.assert_allclose(reference.locate(points[:, None].view(float), 60), [rows, offsets], atol=1e-6)


def test_a_move_to_the_side_leaves_the_bend_that_the_car_is_in():
    reference = Reference.along(curve(np.where(np.arange(80) < 6, 0.2, 0)))
    np.testing.assert_allclose(reference.shifted(np.full(60, 0.01)).curvature[2:8], reference.curvature[2:8], atol=0.01)


@pytest.mark.parametrize("radius_m", [6, -7, 12, -40])
def test_both_ends_of_the_car_stay_in_the_lane_round_a_corner(radius_m):
    centre = curve(((STATIONS_M[:120] > 25) & (STATIONS_M[:120] < 25 + 1.6 * abs(radius_m))) / radius_m, behind=8)
    way = axle_reference(np.column_stack([centre, np.full(120, 1.75)]), 8, VEHICLE)
    corners = np.array([[0], [0], [VEHICLE.front_m], [VEHICLE.front_m]]) + 0.5j * VEHICLE.width_m * np.array(
        [[1], [-1], [1], [-1]]
    )
    placed = way.points[:90] + corners * np.exp(1j * way.heading[:90])
    assert abs(way.points[0]) < 0.05
    assert np.abs(polyline.locate(centre, placed[..., None].view(float))[1]).max() < 1.65


@pytest.mark.parametrize("seed", range(8))
def test_steering_settles_however_slow_the_wheels_are(seed):
    random = np.random.default_rng(seed)
    table = Reference.arc(0.0).table + np.array([[0], [random.uniform(-3.5, 3.5)], [0], [0]])
    steering = Steering.of(VEHICLE, random.uniform(-0.02, 0.02), 0.0, 0.4)._replace(turn_per_s=0.05)
    times = np.arange(100) * 0.2
    offsets = steer(table, steering, times, np.full(100, random.uniform(4, 12)), FREELY)[OFFSET]
    assert np.abs(offsets).max() < abs(offsets[0]) + 1
    assert np.abs(offsets[-20:]).max() < 0.2
