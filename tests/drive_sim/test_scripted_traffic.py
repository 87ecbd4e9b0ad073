"""Scripted road users against a car that keeps its line, and that brakes as the default vehicle can."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from pydantic import ValidationError

from drive_sim.actor import Actor
from drive_sim.loop.collisions import find_collision
from drive_sim.loop.sight import Boxes, in_sight
from drive_sim.traffic import Traffic, TrafficSettings
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet

STEP_S, LAG_S = 0.05, 0.45
HIDDEN = {"ahead_m": [14, 16], "hidden_by": "van", "clearance_m": [1.2, 2], "speed_mps": [1.2, 2], "lead_s": [0, 0.4]}


def graph_of(*lanelets):
    """With ids from 1, in order."""
    return SimpleNamespace(lanelet=lambda id: lanelets[id - 1], lanelets_near=lambda *circle: lanelets)


def straight(id, start, end, **facts):
    middle, side = np.linspace(start, end, 5), 1.6j * (end - start) / abs(end - start)
    left, right = (np.column_stack([edge.real, edge.imag, np.zeros(5)]) for edge in (middle + side, middle - side))
    return Lanelet(id, left, right, **facts)


STREET = graph_of(
    straight(1, 0, 300, left_neighbour=2, left_marking="dashed"),
    straight(2, 3.2j, 300 + 3.2j, right_neighbour=1, right_marking="dashed"),
)
JUNCTION = graph_of(
    straight(1, 0, 55, successors=(2,), control="yield"),
    straight(2, 55, 65, predecessors=(1,), successors=(3,), turn="straight"),
    straight(3, 65, 200, predecessors=(2,)),
    straight(4, 60 + 60j, 60 + 5j, successors=(5,)),
    straight(5, 60 + 5j, 60 - 5j, predecessors=(4,), successors=(6,), turn="straight"),
    straight(6, 60 - 5j, 60 - 300j, predecessors=(5,)),
)


def drive(graph, speed, seconds, alarms=lambda ego, actors: False, seed=0, **settings):
    """The collision, if any, and the (ego, actors) of each step. After an alarm, our car brakes fully for good."""
    ego, alarm_s, steps = Actor(0, "car", 5, 0, 0, 0, 4.6, 1.85, 1.5, speed), math.inf, []
    traffic = Traffic(graph, TrafficSettings(**settings), seed, ego, [1, 2, 3] if graph is JUNCTION else [1])
    for t in np.arange(0, seconds, STEP_S) + 1e-6:
        steps.append((ego, traffic.actors))
        if collision := find_collision(*steps[-1], within_lane=True):
            return collision, steps
        if math.isinf(alarm_s) and alarms(*steps[-1]):
            alarm_s = t
        traffic.step(t, STEP_S, ego)
        braking = min(max(4 * (t - alarm_s - LAG_S), 0), 6)
        ego = replace(ego, x=ego.x + ego.speed * STEP_S, speed=max(ego.speed - braking * STEP_S, 0))
    return None, steps


def sees_somebody_walk(ego, actors):
    return actors[-1].speed and in_sight(complex(ego.x + 0.44, 0), 1.4, Boxes.of(actors), Boxes.of([]))[-1]


@pytest.mark.parametrize("seed", range(6))
def test_a_hidden_walker_is_hit_at_speed_and_never_at_a_creep(seed):
    for speed in (1.5, 2.5):
        collision, steps = drive(STREET, speed, 14, sees_somebody_walk, seed, walkers=[HIDDEN])
        assert not collision
        assert steps[-1][1][-1].y > 1.6
    far = HIDDEN | {"ahead_m": 60, "lead_s": 0, "speed_mps": [1.5, 2]}
    assert drive(STREET, 11, 8, sees_somebody_walk, seed, walkers=[far])[0].hit == "pedestrian"


@pytest.mark.parametrize("speed", [4, 9, 14])
def test_a_walker_in_the_open_leaves_time_to_stop(speed):
    walker = {"ahead_m": 60, "speed_mps": 2, "lead_s": 0, "within_m": 3}
    collision, steps = drive(STREET, speed, 17, sees_somebody_walk, walkers=[walker])
    assert not collision
    assert 50 < steps[-1][0].x + 2.3 < 64


@pytest.mark.parametrize("ahead_m", [1, 3, 5, 7])
def test_a_walker_waits_for_a_car_that_is_passing_and_then_crosses(ahead_m):
    collision, steps = drive(STREET, 4, 8, walkers=[{"ahead_m": ahead_m, "speed_mps": 1.1}])
    assert not collision
    assert steps[-1][1][0].y > 2


@pytest.mark.parametrize(("speed", "its_speed", "ahead_m"), [(22, 14, 50), (14, 10, 25), (14, 19, -3)])
def test_a_cut_in_is_too_close_to_ignore_and_never_too_close_to_brake_for(speed, its_speed, ahead_m):
    brakes = [{"at_s": 2, "speed_mps": 0, "rate_mps2": 5}]
    car = {"lane": 1, "ahead_m": ahead_m, "speed_mps": its_speed, "cut_in_gap_m": 1, "cut_in_takes_s": 2}
    scripted = [car | {"after_cut_in": brakes}]

    collision, steps = drive(STREET, speed, 10, lambda ego, actors: actors[0].y < 2.7, scripted=scripted)

    assert not collision
    assert abs(steps[-1][1][0].y) < 0.2
    assert steps[-1][1][0].speed < 0.1
    assert drive(STREET, speed, 10, scripted=scripted)[0].at_fault


def test_a_file_of_cars_comes_in_bunches_and_enters_at_the_edge_of_the_map():
    file = {"count": 6, "headway_s": 1, "bunch": 3, "bunch_headway_s": 5}
    _, steps = drive(JUNCTION, 0, 18, scripted=[{"road": "left", "arrives_s": 3, "speed_mps": 10, **file}])

    first_seen, at_the_line = {}, {}
    for index, (_, actors) in enumerate(steps):
        for actor in actors:
            first_seen.setdefault(actor.id, actor.y)
            if actor.y < 5:
                at_the_line.setdefault(actor.id, index * STEP_S)
    assert np.diff([0, *at_the_line.values()]) == pytest.approx([3, 1.65, 1.65, 5.65, 1.65, 1.65], abs=0.2)
    assert list(first_seen.values())[2:] == pytest.approx([62] * 4, abs=1)


@pytest.mark.parametrize(("pushiness", "collides"), [(0.4, False), (0.6, True)])
def test_a_pushy_driver_insists_on_its_priority(pushiness, collides):
    car = {"road": "left", "arrives_s": 5, "speed_mps": 10, "pushiness": pushiness}
    assert bool(drive(JUNCTION, 10, 8, scripted=[car])[0]) == collides


def test_vehicles_are_parked_beside_the_road_that_is_named():
    parked = [{"ahead_m": 30, "body": "van", "aside_m": 0.5}, {"road": "left", "ahead_m": -2, "aside_m": 1, "count": 2}]
    van, first, second = drive(JUNCTION, 0, STEP_S, parked=parked)[1][0][1]

    assert (van.x + van.length / 2, van.y + van.width / 2) == pytest.approx((35, -2.1))
    assert (first.x + first.width / 2, first.y - first.length / 2) == pytest.approx((57.4, 7))
    assert 0.5 < second.y - first.y - (first.length + second.length) / 2 < 1.3


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"scripted": [{"speed_mps": 5}]}, "give ahead_m"),
        ({"scripted": [{"speed_mps": 5, "arrives_s": 3}]}, "arrives_s needs a road"),
        ({"scripted": [{"speed_mps": 5, "road": "left", "ahead_m": -9, "lane": 1}]}, "lane is for our own road"),
        ({"scripted": [{"speed_mps": 5, "ahead_m": 20, "headway_s": 3}]}, "headway_s needs a count"),
        ({"scripted": [{"speed_mps": 5, "ahead_m": 20, "cut_in_takes_s": 3}]}, "cut_in_takes_s needs"),
        ({"scripted": [{"speed_mps": 5, "ahead_m": 20, "count": 2.5}]}, "whole number"),
        ({"scripted": [{"speed_mps": 5, "road": "right", "arrives_s": 3}]}, "has no road: right"),
        ({"scripted": [{"speed_mps": 5, "road": "main", "arrives_s": 3}]}, "needs a merge"),
        ({"scripted": [{"speed_mps": 50, "ahead_m": 20, "count": 9, "headway_s": 30}]}, "before the map"),
        ({"walkers": [{"side": "left"}]}, "give crossing"),
        ({"walkers": [{"crossing": 1}]}, "there is no crossing 1"),
        ({"walkers": [{"ahead_m": 900}]}, "beyond the end"),
        ({"parked": [{"ahead_m": 900}]}, "beyond the end"),
    ],
)
def test_a_script_that_cannot_be_played_is_named(settings, named):
    with pytest.raises((ValidationError, InputError), match=named):
        drive(JUNCTION, 0, STEP_S, **settings)
