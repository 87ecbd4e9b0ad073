import math
import pickle

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from lanestack_cli.commonroad import drive_scenario
from lanestack_cli.commonroad.car import Car, follow


def scenes(make, scenario):
    planner = make.Steady()
    drive_scenario(scenario, planner=planner)
    return planner.scenes


def test_the_planner_cannot_see_the_future(make):
    """Two recordings part after step 10. Until then the scenes are the same to the last bit."""
    past = [40 + step for step in range(11)]
    ends = make.scenario(make.moving(5, past))
    swerves = make.scenario(make.moving(5, [*past, 55 + 3j, 70]), make.moving(6, [30, 31], first_step=11))
    one, other = ([pickle.dumps(scene) for scene in scenes(make, each)] for each in (ends, swerves))
    assert one[:11] == other[:11]
    assert one[11] != other[11]


def test_a_scene_is_seen_from_the_rear_axle(make):
    roads = make.lanelet(1, 0, 50j, to=[3]) + make.lanelet(3, 50j, 400j) + make.lanelet(9, 200, 300)
    other = make.moving(5, [30j - 1, 30.5j - 1], orientation=math.pi / 2, velocity=5)
    first, second, *_ = scenes(make, make.scenario(other, roads=roads, at=10j, yaw=2.5 * math.pi))
    np.testing.assert_allclose(first.ego.odom_from_base.translation, [0, 8.5773, 0], atol=1e-4)
    (seen,) = first.objects
    assert (seen.x, seen.y, seen.yaw, seen.vx, seen.vy) == pytest.approx((21.4227, 1, 0, 5, 0), abs=1e-4)
    assert ([lane.id for lane in first.lanes], first.route, second.stamp_ns) == ([1, 3], (1, 3), 100_000_000)
    for lane in first.lanes:
        np.testing.assert_allclose(np.diff(lane.centre, axis=0), [[1.5, 0]] * (len(lane.centre) - 1), atol=0.05)
        np.testing.assert_allclose(lane.half_width_m, 1.75)


@pytest.mark.parametrize(("stated", "expected"), [({}, 10), ({"velocity": 1}, 10), ({"velocity": 10.2}, 10.2)])
def test_a_speed_that_is_missing_or_wrong_comes_from_the_past(make, stated, expected):
    assert scenes(make, make.scenario(make.moving(5, [40, 41, 50], **stated)))[1].objects[0].vx == pytest.approx(
        expected
    )


def test_an_occupancy_set_is_shown_one_step_at_a_time(make):
    cells = [make.polygon(*(40 + step + np.array([-2 - 1j, 2 - 1j, 2 + 1j, -2 + 1j]))) for step in (1, 2)]
    rest = "".join(
        make.tags(occupancy=make.tags(shape=cell, time=f"<exact>{n}</exact>")) for n, cell in enumerate(cells, 1)
    )
    other = make.obstacle(5, make.state("initialState", 0, 40, orientation=0), make.tags(occupancySet=rest))
    _, (seen,), _, gone, *_ = (scene.objects for scene in scenes(make, make.scenario(other)))
    assert (seen.x, seen.yaw, seen.length, seen.width, seen.vx) == pytest.approx((31.4227, 0, 4, 2, 10), abs=1e-4)
    assert gone == ()


def test_the_destination(make):
    def destination(**goal):
        planner = make.Steady()
        drive_scenario(make.scenario(goals=make.goal((3, 5), **goal)), planner=planner)
        return planner.destinations[0]

    assert destination() is None
    free = destination(at=make.rectangle(4, 2, 80))
    assert (free.speed_mps, free.yaw_rad, free.stamp_ns) == ((0, math.inf), None, (3 * 10**8, 5 * 10**8))
    assert free.areas[0].tolist() == [[82, 1], [78, 1], [78, -1], [82, -1]]
    anywhere = destination(velocity=(-2, 6))
    assert (anywhere.speed_mps, len(anywhere.areas)) == ((0, 6), 2)


@pytest.mark.parametrize("step_s", [0.04, 0.1, 0.5])
def test_whatever_is_planned_the_car_keeps_to_the_benchmarks_model(make, step_s):
    dice, car = np.random.default_rng(3), Car(0, 5, 6, 7, 12)
    for _ in range(150):
        plan = make.Steady(dice.choice([-1, 0.02, 1, 1]), dice.choice([-40, 3, 40, 40, np.nan])).plan(car.speed_mps)
        before, car = car, follow(car, plan, step_s)
        turn, push = (car.steering_rad - before.steering_rad) / step_s, (car.speed_mps - before.speed_mps) / step_s
        assert abs(turn) <= 0.4
        assert abs(car.steering_rad) <= 1.066
        assert 0 <= car.speed_mps <= 50.8
        assert math.hypot(push, before.speed_mps * before.yaw_rate_radps) < 11.5
        assert push <= 11.5 * 7.319 / max(car.speed_mps, 7.319)

        def model(_, state, turn=turn, push=push):
            _, _, yaw, speed, steering = state
            return speed * math.cos(yaw), speed * math.sin(yaw), speed * math.tan(steering) / 2.5789, push, turn

        start = before.axle.real, before.axle.imag, before.yaw, before.speed_mps, before.steering_rad
        x, y, yaw, *_ = solve_ivp(model, (0, step_s), start, rtol=1e-9, atol=1e-9).y[:, -1]
        expected = x + 1.4227 * math.cos(yaw), y + 1.4227 * math.sin(yaw), yaw
        assert (car.x, car.y, car.yaw) == pytest.approx(expected, abs=1e-4)


def test_a_plan_within_the_limits_is_followed_exactly(make):
    plan = make.Steady().plan(10)
    plan.acceleration[1:], plan.speed[1:], plan.curvature[1:] = 2, 10.2, 0.02
    car = follow(Car(0, 0, 0, 0, 10), plan, 0.1)
    assert (car.speed_mps, car.yaw_rate_radps / car.speed_mps) == pytest.approx((10.05, 0.01))


@pytest.mark.parametrize(
    ("goal", "outcome", "states", "missed"),
    [
        ({"time": (0, 60)}, "reached", 19, {}),
        ({"time": (21, 60), "orientation": (6.2, 6.4)}, "reached", 22, {}),
        ({"time": (30, 31)}, "goal missed", 32, {"place": 7.5, "time": -0.8}),
        ({"time": (0, 10)}, "goal missed", 11, {"place": 7.5}),
        ({"time": (0, 30), "velocity": (0, 4)}, "goal missed", 31, {"speed": 6}),
        ({"time": (0, 30), "orientation": (0.2, 0.5)}, "goal missed", 31, {"heading": -0.2}),
    ],
)
def test_a_drive_ends_at_its_goal_or_with_its_time(make, goal, outcome, states, missed):
    drive = drive_scenario(make.scenario(goals=make.goal(at=make.rectangle(5, 2, 30), **goal)), planner=make.Steady())
    assert (drive.verdict.outcome, len(drive.states)) == (outcome, states)
    assert drive.verdict.missed == pytest.approx(missed)


def test_a_goal_that_is_met_at_the_start_still_takes_two_states(make):
    drive = drive_scenario(make.scenario(goals=make.goal(at=1)), planner=make.Steady())
    assert (drive.verdict.outcome, len(drive.states)) == ("reached", 2)


def test_after_one_goals_time_it_makes_for_another(make):
    planner = make.Steady()
    goals = make.goal((0, 8), make.rectangle(2, 2, 15), velocity=(0, 1)) + make.goal((0, 60), 3)
    assert drive_scenario(make.scenario(goals=goals), planner=planner).verdict.outcome == "reached"
    assert [each.stamp_ns[1] for each in planner.destinations[7:9]] == [8 * 10**8, 60 * 10**8]


@pytest.mark.parametrize(("y", "expected"), [(1.8, ("collision", 16, 5)), (1.81, ("reached", 40, None))])
def test_a_collision(make, y, expected):
    scenario = make.scenario(make.moving(5, [complex(30, y)] * 30), at=10.1)
    verdict = drive_scenario(scenario, planner=make.Steady()).verdict
    assert (verdict.outcome, verdict.step, verdict.obstacle) == expected


@pytest.mark.parametrize(("y", "outcome"), [(-0.96, "off road"), (-0.93, "reached"), (1.7, "reached")])
def test_the_roads_edge_counts_and_a_seam_between_lanes_does_not(make, y, outcome):
    roads = make.lanelet(1, 0, 90, left=2) + make.lanelet(2, 3.8j, 90 + 3.8j, right=1)
    scenario = make.scenario(roads=roads, at=complex(10, y), goals=make.goal((9, 9)))
    assert drive_scenario(scenario, planner=make.Steady()).verdict.outcome == outcome
