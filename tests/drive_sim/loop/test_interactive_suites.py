import cmath
import math

import numpy as np
import pytest

from drive_sim.loop.episode import EpisodeSettings, open_episode
from drive_sim.maps import MapSpec, generate
from drive_sim.scenarios import load_suite
from lanestack_core.command import DriveCommand

SUITES = ("left-turn", "merge", "occluded-crossing", "cut-in", "signals")


class Reckless:
    """Follows the route at the speed limit, whatever is there."""

    def __init__(self, episode):
        self._episode, self._station_m = episode, episode.scenario.start.along_m

    def command(self, odometry, imu):
        car, route = self._episode.car, self._episode.route
        self._station_m = float(route.locate(np.array([car.x, car.y]), self._station_m)[0])
        aim = (route.course_at(self._station_m + 3 + car.speed / 2)[0] - complex(car.x, car.y)) * cmath.rect(
            1, -car.yaw
        )
        ahead = (route.ids[route.index_at(self._station_m + ahead_m)] for ahead_m in (0, 15))
        limit = min(self._episode.world.lanelet(id).speed_limit_mps for id in ahead)
        return DriveCommand(odometry.stamp_ns, math.atan(6 * aim.imag / abs(aim) ** 2), limit)

    def look(self):
        return True


@pytest.mark.parametrize("suite", SUITES)
def test_every_scenario_plays_and_a_reckless_driver_collides_in_half_of_them(suite):
    endings = []
    for seed in range(len(load_suite(suite).scenarios)):
        with open_episode(EpisodeSettings(suite=suite, seed=seed)) as episode:
            verdict = episode.run(Reckless(episode))
        endings.append("at fault" if verdict.collision and verdict.collision.at_fault else verdict.ended)
    assert set(endings) <= {"at fault", "collision", "completed"}
    assert endings.count("at fault") >= len(endings) / 2


def test_a_ramps_taper_is_shared_and_the_main_lane_beside_it_is_on_the_route():
    with open_episode(EpisodeSettings(suite="merge/ramp", seed=1)) as episode:
        route, lanelets = episode.route, list(map(episode.world.lanelet, episode.route.ids))
        assert [route.is_shared(lanelet) for lanelet in lanelets[:4]] == [False, False, True, False]
        station_m = route.ends_m[1] + 2
        middle, heading, _ = route.course_at(station_m)
        beside = middle + 3.4j * cmath.rect(1, heading)
        lane, outside_m = route.lane_at(station_m, np.array([beside.real, beside.imag]))
        assert (lane.successors, outside_m, route.is_shared(lane)) == (lanelets[2].successors, 0, False)


def test_the_ground_is_the_same_for_one_point_as_for_many():
    with open_episode(EpisodeSettings(suite="signals/queue", seed=1)) as episode:
        points = np.random.default_rng(0).normal(episode.route.centre, 4)
        one_by_one = np.hstack([episode.world.surface(point) for point in points])
        assert one_by_one == pytest.approx(np.array(episode.world.surface(points)))


def test_the_route_lies_beside_a_lane_that_ends():
    with open_episode(EpisodeSettings(suite="merge/lane-ends", seed=1)) as episode:
        scene, world = episode.true_scene(), episode.world
        own = world.lanelet(min(scene.lanes, key=lambda lane: np.hypot(*lane.centre.T).min()).id)
        assert own.left_neighbour in scene.route
        while own.successors:
            own = world.lanelet(own.successors[0])
        through = world.lanelet(own.left_neighbour)
        assert through.id in scene.route
        assert world.lanelet(through.successors[0]).centre[0] == pytest.approx(through.centre[-1])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("feature", "turn"), [("crossroads", "straight"), ("t_junction", "left")])
def test_a_map_says_who_gives_way_and_when_its_signal_changes(feature, turn, seed):
    def approach(**keys):
        spec = MapSpec(lanes=1, curviness=0, length_m=100, features=(feature,), turns=(turn,), **keys)
        ends = (lanelet for lanelet in generate(spec, seed) if lanelet.centre[-1, 0] > lanelet.centre[0, 0])
        return next(lanelet for lanelet in ends if lanelet.centre[-1, 0] == pytest.approx(130))

    assert approach(controls=("stop",), gives_way=True).control == "stop"
    assert approach(controls=("stop",), gives_way=False).control == "none"
    signal = approach(controls=("signal",), green_s=8, amber_at_s=5).signal
    assert [signal.colour(time_s) for time_s in (-3.1, -2.9, 4.9, 5.1)] == ["red", "green", "green", "amber"]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"features": ["lane_end"]}, "lane_end needs"),
        ({"parking": True}, "parking needs"),
        ({"features": ["t_junction"], "gives_way": True}, "set turns"),
    ],
)
def test_a_map_that_cannot_be_made_is_named(keys, named):
    with pytest.raises(ValueError, match=named):
        MapSpec(**keys)
