import math
from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from drive_sim.actor import Actor
from drive_sim.maps import MapSpec, generate
from drive_sim.traffic import Traffic, TrafficSettings
from lanestack_core.lane_graph import Lanelet, Signal

STEP_S = 0.15
OUR_CAR = Actor(0, "car", 5, 0, 0, 0, 4.6, 1.85, 1.5)
GO = {"at_s": 0, "speed_mps": 10, "rate_mps2": 3}


class Graph:
    def __init__(self, *lanelets):
        self.lanelets = {lanelet.id: lanelet for lanelet in lanelets}

    def lanelet(self, id):
        return self.lanelets[id]

    def lanelets_near(self, x, y, radius_m):
        return list(self.lanelets.values())


def straight(id, start, end, **facts):
    middle, side = np.linspace(start, end, 5), 1.75j * (end - start) / abs(end - start)
    left, right = (np.column_stack([edge.real, edge.imag, np.zeros(5)]) for edge in (middle + side, middle - side))
    return Lanelet(id, left, right, **facts)


def drive(graph, seconds, ego=lambda t: OUR_CAR, seed=0, obstacles=(), **settings):
    """Each road user's (time, actor) pairs, having checked that no two vehicles ever touch."""
    route = [next(iter(graph.lanelets))]
    traffic = Traffic(graph, TrafficSettings(**settings), seed, ego(0), route, lambda *_: obstacles)
    tracks = defaultdict(list)
    for t in np.arange(0, seconds, STEP_S) + 1e-6:
        for one, other in combinations([ego(t), *obstacles, *traffic.actors], 2):
            assert one.label == other.label == "pedestrian" or not touch(one, other), (t, one, other)
        for actor in traffic.actors:
            tracks[actor.id].append((t, actor))
        traffic.step(t, STEP_S, ego(t))
    return list(tracks.values())


def touch(one, other):
    boxes = [((a.x - one.x, a.y - one.y), (a.length, a.width), math.degrees(a.yaw)) for a in (one, other)]
    return math.hypot(*boxes[1][0]) < 12 and cv2.rotatedRectangleIntersection(*boxes)[0] > 0


def passing(track, x):
    return next(t for t, actor in track if actor.x + actor.length / 2 > x)


@pytest.mark.parametrize(
    ("feature", "control"), [("crossroads", "signal"), ("t_junction", "stop"), ("roundabout", "priority")]
)
def test_junctions_flow_without_collisions_or_jumps(feature, control):
    spec = MapSpec(road="urban", length_m=200, lanes=1, two_way=True, features=(feature,), controls=(control,))
    graph = Graph(*generate(spec, seed=1))
    x, y, _ = next(lanelet for lanelet in graph.lanelets.values() if lanelet.turn != "none").centre[0]
    parked = replace(OUR_CAR, x=x - 25, y=y - 25)

    tracks = drive(graph, 30, lambda t: parked, vehicles_per_km=12, cyclists_per_km=3, pedestrians_per_km=6)

    assert {"car", "bicycle", "pedestrian"} <= {track[0][1].label for track in tracks}
    turned = [track for track in tracks if abs(math.remainder(track[-1][1].yaw - track[0][1].yaw, math.tau)) > 1]
    assert len(turned) >= 2
    for track in tracks:
        x, y, speed = np.array([(actor.x, actor.y, actor.speed) for _, actor in track]).T
        assert np.abs(np.hypot(np.diff(x), np.diff(y)) - (speed[1:] + speed[:-1]) / 2 * STEP_S).max(initial=0) < 0.3


def test_the_same_seed_gives_the_same_traffic():
    graph = Graph(straight(1, 0, 400))
    first, again, other = (drive(graph, 3, seed=seed, vehicles_per_km=30) for seed in (1, 1, 2))

    assert first == again != other


def test_a_red_light_is_waited_for():
    signal = Signal(cycle_s=60, green_from_s=20, green_s=30)
    graph = Graph(straight(1, 0, 100, successors=(2,), control="signal", signal=signal), straight(2, 100, 400))

    [track] = drive(graph, 25, scripted=[{"ahead_m": 20, "speed_mps": 12}])

    assert passing(track, 98) < 20 < passing(track, 100) < 22


def test_a_stop_sign_is_stopped_at():
    graph = Graph(straight(1, 0, 100, successors=(2,), control="stop"), straight(2, 100, 400))

    [track] = drive(graph, 22, scripted=[{"ahead_m": 20, "speed_mps": 12}])

    assert min(actor.speed for _, actor in track if 95 < actor.x < 100) < 0.2
    assert track[-1][1].x > 110


def test_a_scripted_car_brakes_as_hard_as_it_is_told():
    change = {"at_s": 2, "speed_mps": 0, "rate_mps2": 8}
    [track] = drive(Graph(straight(1, 0, 400)), 6, scripted=[{"ahead_m": 30, "speed_mps": 20, "changes": [change]}])

    assert track[-1][1].speed == pytest.approx(0, abs=1e-9)
    assert track[-1][1].x == pytest.approx(35 + 2 * 20 + 20**2 / 16, abs=3)


def test_traffic_queues_behind_our_car_and_passes_it_where_it_may():
    def road(marking):
        return Graph(
            straight(1, 0, 400, left_neighbour=2, left_marking=marking),
            straight(2, 3.5j, 400 + 3.5j, right_neighbour=1, right_marking=marking),
        )

    def passers(marking):
        tracks = drive(road(marking), 25, lambda t: replace(OUR_CAR, x=150), seed=3, vehicles_per_km=10)
        behind = [track for track in tracks if track[0][1].x < 150 and abs(track[0][1].y) < 1]
        assert behind
        return sum(track[-1][1].x > 160 for track in behind)

    assert passers("solid") == 0
    assert passers("dashed") > 0


def test_an_obstacle_in_the_lane_is_stopped_for():
    box = Actor(999, "car", 100, 0.8, 0, 0.5, 0.6, 0.6, 0.5)
    [track] = drive(Graph(straight(1, 0, 400)), 20, obstacles=[box], scripted=[{"ahead_m": 20, "speed_mps": 13}])

    assert track[-1][1].speed < 0.1
    assert track[-1][1].x > 90


@pytest.mark.parametrize(("pushiness", "goes_first"), [(0, False), (1, True)])
def test_only_a_pushy_driver_takes_a_short_gap_in_front_of_our_car(pushiness, goes_first):
    """A side road with a give-way line crosses ours at x = 100, which our car reaches after 7 s."""
    side = straight(2, 100 - 12j, 100 - 5j, successors=(3,), control="yield"), straight(3, 100 - 5j, 100 + 200j)
    graph = Graph(straight(1, 0, 400), *side)

    def our_car(t):
        return replace(OUR_CAR, x=30 + 10 * t, speed=10)

    # A scripted road user starts on our car's course, so that is the side road for a moment.
    start = replace(OUR_CAR, x=100, y=-12, yaw=math.pi / 2)
    settings = TrafficSettings(pushiness=pushiness, scripted=[{"ahead_m": 5, "speed_mps": 0, "changes": [GO]}])
    traffic = Traffic(graph, settings, 0, start, [1])
    for t in np.arange(0, 7, STEP_S) + 1e-6:
        traffic.step(t, STEP_S, our_car(t))
        assert not touch(our_car(t + STEP_S), traffic.actors[0])

    assert (traffic.actors[0].y > 3) == goes_first


@pytest.mark.parametrize("settings", [{"vehicles_per_km": [9, 3]}, {"pushiness": 2}, {"vehicles_per_km": "many"}])
def test_a_wrong_setting_is_named(settings):
    with pytest.raises(ValidationError, match=next(iter(settings))):
        TrafficSettings(**settings)
