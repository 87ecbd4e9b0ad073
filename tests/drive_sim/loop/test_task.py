import pytest

from drive_sim.loop.episode import EpisodeSettings, open_episode
from drive_sim.loop.task import set_task
from drive_sim.maps import MapSpec, generate
from drive_sim.world import build_world
from lanestack_core.errors import InputError
from lanestack_core.vehicle import Vehicle

SHORT = "goal: {distance_m: 30}\n"


@pytest.fixture
def episode(tmp_path):
    def opened(text, **settings):
        (tmp_path / "scenario.yaml").write_text(text)
        return open_episode(EpisodeSettings(suite=str(tmp_path / "scenario.yaml"), **settings))

    return opened


@pytest.mark.parametrize("seed", [0, 2])
def test_the_route_turns_as_asked_and_the_goal_lies_past_the_junction(episode, seed):
    text = SHORT + "map: {road: urban, features: [crossroads], controls: [signal], turns: [left]}"
    with episode(text, seed=seed) as drive:
        route, goal_m, time_limit_s = set_task(drive.scenario, seed, Vehicle(), drive.world)
        passed = [drive.world.lanelet(id) for id in route.ids[: route.index_at(goal_m)]]

    assert {lanelet.turn for lanelet in passed} == {"none", "left"}
    assert time_limit_s > goal_m / 5 + sum(lanelet.signal.cycle_s for lanelet in passed if lanelet.signal) > goal_m / 5


def test_the_car_starts_slowly_enough_for_a_stop_sign_just_ahead(episode):
    text = SHORT + "map: {road: urban, features: [crossroads], controls: [stop]}\n"
    with episode(text) as drive:
        ends = zip(drive.route.ids, drive.route.ends_m, strict=True)
        line_m = next(end_m for id, end_m in ends if drive.world.lanelet(id).control == "stop")
    with episode(text + f"start: {{along_m: {line_m - Vehicle().front_m - 4.5}, speed_mps: 8}}") as drive:
        assert drive.car.speed == pytest.approx(3, abs=0.01)  # 3 m in a second, and 1.5 m of braking


def test_a_built_world_is_driven_and_a_slow_vehicle_gets_its_time(tmp_path):
    build_world(generate(MapSpec(length_m=200), 0), tmp_path / "world", 0)

    with open_episode(EpisodeSettings(suite=str(tmp_path / "world"))) as drive:
        assert drive.world.folder == tmp_path / "world"
        assert set_task(drive.scenario, 0, Vehicle(), drive.world).time_limit_s == pytest.approx(15 + 150 / 5)
        assert set_task(drive.scenario, 0, Vehicle(max_speed_mps=2), drive.world).time_limit_s > 150 / 2


@pytest.mark.parametrize("lane", [1, -1])
def test_one_that_cuts_in_is_there_whichever_lane_is_ours(episode, lane):
    script = f"traffic: {{scripted: [{{lane: {lane}, cut_in_at_s: 1, ahead_m: 30, speed_mps: 20}}]}}"
    with episode(SHORT + "map: {road: highway, lanes: 2}\n" + script) as drive:
        assert len(drive.traffic.actors) == 1


@pytest.mark.parametrize(
    ("text", "settings", "named"),
    [
        ("map: {length_m: 60}", {"distance_m": 200}, "only 60 m"),
        ("traffic: {scripted: [{ahead_m: 900, speed_mps: 5}]}", {}, "beyond the end"),
        ("traffic: {scripted: [{label: truck, ahead_m: 5, speed_mps: 5}]}", {}, "raise ahead_m"),
        ("traffic: {scripted: [{ahead_m: 20, speed_mps: 5, cut_in_at_s: 1}]}", {}, "needs lane"),
        ("map: {lanes: 1, two_way: false}\nstart: {offset_m: -5}", {}, "offset_m"),
    ],
)
def test_a_scenario_that_cannot_be_played_is_refused(episode, text, settings, named):
    with pytest.raises(InputError, match=named), episode(SHORT + text, **settings):
        pass
