"""Random, broken and huge scenes: every plan can be driven, and nothing is compiled on the way."""

from dataclasses import replace

import numpy as np
import pytest

from lanestack_core.compiled import KERNELS
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid
from planner.markers import explanation_markers
from planner.stage import Destination

from .roads import VEHICLE, assert_drivable, planner
from .streets import (
    LEFT_TURN,
    RIGHT_TURN,
    STRAIGHT_ON,
    Street,
    arc,
    car,
    crossroads,
    lane,
    two_lanes,
    two_way,
    van,
    walker,
)
from .test_planner_stage import TRUCK

BUSY = Street(
    [*crossroads(control="yield"), lane(30, 46 + 14j, 54 + 14j, kind="crossing")],
    [car(5, 70 + 3.5j, -10), car(6, 38, 5), walker(7, 45 + 14j, 1), van(8, 36 - 3j)],
    LEFT_TURN,
    [(20 - 30j, 43 - 7j, 5)],
).scene(at=20, speed=7.0)
ODD = [np.nan, np.inf, -np.inf, 1e300, -1e12, 900.0, 0.0, -1.0]


@pytest.fixture(autouse=True)
def _no_kernel_is_compiled_after_the_planner_is_made():
    planner()
    compiled = [kernel.signatures for kernel in KERNELS]
    yield
    assert [kernel.signatures for kernel in KERNELS] == compiled


def check(scene, destination=None):
    """Twice, since the second plan starts from what the first left."""
    stage = planner()
    for later_ns in (0, 10**8):
        plan = stage.process(replace(scene, stamp_ns=later_ns), destination)
        assert_drivable(plan)
        explanation_markers(stage.explain(), 0)
    return plan


def random_street(random):
    lanes, route = [
        (
            crossroads(control=random.choice(["none", "yield", "stop"])),
            [STRAIGHT_ON, LEFT_TURN, RIGHT_TURN][random.integers(3)],
        ),
        (two_lanes(right_ends_m=random.uniform(50, 200)), ()),
        (two_way(), ()),
    ][random.choice(3, p=[0.6, 0.25, 0.15])]
    users = []
    for id in range(round(25 * random.random() ** 3)):
        centre = lanes[random.integers(len(lanes))].centre @ (1, 1j)
        row = np.abs(centre[:-1] - 40 - random.normal(0, 25, 2) @ (1, 1j)).argmin()
        along, place = (
            np.exp(1j * np.angle(centre[row + 1] - centre[row])),
            centre[row] + random.normal(0, 0.6, 2) @ (1, 1j),
        )
        kinds = (
            car(id, place, along * random.uniform(0, 15)),
            van(id, place - 3j * along),
            walker(id, place, 1.4j * along),
        )
        users.append(kinds[random.choice(3, p=[0.7, 0.1, 0.2])])
    corner = complex(random.uniform(20, 60), random.uniform(-8, 4))
    return Street(lanes, users, route, [(corner, corner + 3 + 3j, 3)] * random.integers(2))


@pytest.mark.parametrize("vehicle", [VEHICLE, TRUCK], ids=["car", "truck"])
@pytest.mark.parametrize("seed", range(3))
def test_on_random_streets_every_plan_is_within_the_limits_of_the_vehicle(vehicle, seed):
    random, statuses = np.random.default_rng(seed), []
    for _ in range(15):
        street, stage = random_street(random), planner(vehicle)
        at, yaw, speed = (
            complex(random.uniform(0, 42), random.normal(0, 0.6)),
            random.normal(0, 0.1),
            random.uniform(0, 16),
        )
        for t in (0, 0.1, 0.2):
            plan = stage.process(street.scene(t, at + speed * t, yaw, speed, random.normal(0, 0.002)))
            assert_drivable(plan, vehicle)
            assert "exceeds" not in plan.reason
            statuses.append(plan.status)
    assert "ok" in statuses


@pytest.mark.parametrize("name", ["x", "y", "yaw", "length", "width", "height", "vx", "vy", "confidence"])
def test_any_value_of_a_road_user(name):
    for value in ODD:
        check(replace(BUSY, objects=tuple(replace(user, **{name: value}) for user in BUSY.objects)))


@pytest.mark.parametrize("name", ["centre", "half_width_m", "speed_limit_mps"])
@pytest.mark.parametrize("spoilt", [(1,), (4, 12, 30)], ids=["ours", "others"])
def test_any_value_of_a_lane(name, spoilt):
    def spoil(each, value):
        if name == "speed_limit_mps":
            return replace(each, speed_limit_mps=value)
        values = getattr(each, name).copy()
        values[-5:] = value
        return replace(each, **{name: values})

    for value in ODD:
        check(replace(BUSY, lanes=tuple(spoil(each, value) if each.id in spoilt else each for each in BUSY.lanes)))


@pytest.mark.parametrize("value", ODD)
def test_any_value_of_the_odometry_a_grid_or_a_destination(value):
    check(replace(BUSY, ego=replace(BUSY.ego, yaw_rate_radps=value)))
    check(replace(BUSY, ego=replace(BUSY.ego, speed_mps=value)))
    for grid in (replace(BUSY.occupancy, resolution_m=value), replace(BUSY.occupancy, origin_m=(value, value))):
        check(replace(BUSY, occupancy=grid))
        check(replace(BUSY, lanes=(), drivable=grid))
    near = Destination.at(Pose.from_euler(35))
    for destination in (
        replace(near, areas=(near.areas[0] + value,)),
        replace(near, speed_mps=(value, value), stamp_ns=(10**9, 3 * 10**9)),
        replace(near, yaw_rad=(value, value)),
    ):
        check(BUSY, destination)


def test_arrays_of_other_types_and_layouts_give_the_same_plan():
    def odd(each):
        centre = np.asfortranarray(each.centre, np.float32)
        centre.flags.writeable = False
        return replace(each, centre=centre, half_width_m=each.half_width_m.astype(np.float32), speed_limit_mps=12)

    cells = np.asfortranarray(BUSY.occupancy.cells)
    cells.flags.writeable = False
    plan = check(replace(BUSY, lanes=tuple(map(odd, BUSY.lanes)), occupancy=Grid(cells, 0.5, (-10, -40))))
    np.testing.assert_allclose(plan.speed, check(BUSY).speed, atol=0.05)


@pytest.mark.parametrize("rows", [slice(None), slice(1), slice(-1, None)], ids=["all", "first", "last"])
def test_repeated_points_do_not_change_the_plan(rows):
    def repeated(each):
        counts = np.ones(len(each.centre), int)
        counts[rows] = 2
        return replace(each, centre=each.centre.repeat(counts, axis=0), half_width_m=each.half_width_m.repeat(counts))

    plan, clean = check(replace(BUSY, lanes=tuple(map(repeated, BUSY.lanes)))), check(BUSY)
    np.testing.assert_allclose([plan.x, plan.y], [clean.x, clean.y], atol=0.3)


@pytest.mark.parametrize("count", [0, 1])
def test_lanes_with_too_few_points_are_no_road(count):
    lanes = tuple(
        replace(each, centre=each.centre[:count], half_width_m=each.half_width_m[:count]) for each in BUSY.lanes
    )
    assert check(replace(BUSY, lanes=lanes)).reason == "no road in sight"


@pytest.mark.parametrize(
    "lanes",
    [
        [lane(1, *arc(30j, 30, -0.3, 0.7), successors=(1,))],
        [lane(1, *arc(30j, 30, -0.3, 0.2), successors=(2,)), lane(2, *arc(30j, 30, 0.2, 0.7), successors=(1, 2))],
        [lane(1, -30, 300, left_neighbour=1, right_neighbour=1, successors=(1, 1))],
        [lane(1, -30, 300, left_neighbour=7, successors=(8,)), lane(1, -30, 300)],
    ],
    ids=["ring of one", "ring of two", "its own neighbour", "unknown and repeated ids"],
)
@pytest.mark.parametrize("route", [(), (1, 2, 1, 2), (77,)])
def test_cyclic_and_dangling_graphs_are_driven(lanes, route):
    plan = check(Street(lanes, [car(5, -15, 6), car(5, 60j, -6)], route).scene(speed=6.0))
    assert plan.status != "stop"
    assert plan.speed[-1] > 4


def test_of_over_a_thousand_road_users_the_nearest_are_heeded():
    crowd = [walker(10 + id, complex(id % 50 * 3, 30 + id // 50)) for id in range(1200)]
    plan = check(Street(users=[*crowd, car(5, 30)]).scene(speed=7.0))
    assert (plan.status, plan.reason) == ("degraded", "only the nearest 1000 road users are heeded")
    assert plan.x.max() + VEHICLE.front_m < 27.5
