import math

import pytest

from lanestack_cli.commonroad.route import choose_route


def route(scenario):
    return choose_route(scenario.roads, scenario.problem.start, scenario.problem.goals, scenario.step_s)


@pytest.fixture
def junction(make):
    """1 forks into 2, which goes straight on to the dead end 4, and 3, which turns left into 5. 6 crosses them."""
    return (
        make.lanelet(1, 0, 50, to=[2, 3])
        + make.lanelet(2, 50, 70, to=[4])
        + make.lanelet(3, *make.arc(50 + 10j, 10, -math.pi / 2, 0), to=[5])
        + make.lanelet(4, 70, 80)
        + make.lanelet(5, 60 + 10j, 60 + 300j)
        + make.lanelet(6, 52 - 20j, 52 + 20j)
    )


@pytest.mark.parametrize(("goal", "expected"), [(4, (2, 4)), (5, (3, 5))])
def test_of_overlapping_lanelets_the_start_is_the_one_that_leads_to_the_goal(make, junction, goal, expected):
    assert route(make.scenario(roads=junction, at=53.4, goals=make.goal(at=goal))).lanelets == expected


def test_with_no_position_it_avoids_a_dead_end_and_else_goes_straight_on(make, junction):
    assert route(make.scenario(roads=junction, goals=make.goal())).lanelets == (1, 3, 5)
    longer = junction.replace("<x>80.0</x>", "<x>400</x>")
    assert route(make.scenario(roads=longer, goals=make.goal())).lanelets == (1, 2, 4)


@pytest.mark.parametrize(("y", "width", "expected"), [(0, 2, (1, 3)), (3.5, 2, (1, 2, 4)), (3.5, 9, (1, 3))])
def test_it_changes_lanes_only_if_it_must(make, y, width, expected):
    found = route(make.scenario(goals=make.goal(at=make.rectangle(4, width, complex(80, y)))))
    assert found.lanelets == expected
    assert found.to_goal_m == pytest.approx(68, abs=0.6)


def test_it_goes_on_past_the_goal(make):
    assert route(make.scenario(goals=make.goal(at=make.rectangle(2, 2, 45)))).lanelets == (1, 3)


def test_a_goal_behind_the_car_is_reached_round_the_loop(make):
    ring = make.lanelet(1, *make.arc(0, 20, 0, math.pi), to=[2]) + make.lanelet(
        2, *make.arc(0, 20, math.pi, 6.283), to=[1]
    )
    goal = make.goal((0, 300), make.rectangle(2, 2, 19 + 6j))
    assert route(make.scenario(roads=ring, at=20j, yaw=math.pi, goals=goal)).lanelets == (1, 2, 1)


def test_of_several_goals_it_takes_one_that_can_be_reached_in_time(make):
    goals = make.goal((0, 5), make.rectangle(2, 2, 60)) + make.goal((0, 90), make.rectangle(2, 2, 90))
    assert route(make.scenario(goals=goals)).goal.steps == (0, 90)
