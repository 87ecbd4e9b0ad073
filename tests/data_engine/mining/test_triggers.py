from functools import cache

import numpy as np
import pytest

from data_engine.mapping.location import Location
from data_engine.mapping.surface import Surface
from data_engine.mapping.vector_map import MapLine, VectorMap
from data_engine.mining import triggers
from data_engine.mining.agreement import AHEAD_M, disagreements, lane_offsets, line_offsets
from data_engine.mining.history import History, Moment
from data_engine.mining.map_view import MapView
from data_engine.mining.trigger_set import TriggerSet
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.pose import Pose

from .road import CAMERA, LINES_M, STEP_NS, lanes_at, line, odometry_at, straight_plan


@cache
def lines(*lefts_m):
    return lane_offsets(lanes_at(0, lefts_m))


def fired(found=lambda n: LINES_M, shadow=None, mapped=None, odometry=odometry_at, chosen=""):
    """The triggers that fire in four seconds. `found` gives the lines of each frame."""
    history, names, trigger_set = History(), set(), TriggerSet(chosen)
    for n in range(40):
        if odometry:
            history.odometry.add(odometry(n * STEP_NS))
        history.plans.append(straight_plan(n * STEP_NS))
        others = (None if each is None else lines(*each) for each in (shadow, mapped))
        history.add(Moment(n * STEP_NS, lines(*found(n)), *others))
        names |= trigger_set.fired(history).keys()
    return names


@pytest.mark.parametrize("seed", range(20))
def test_disagreements_are_symmetric_and_count_each_moved_line_twice(seed):
    rng = np.random.default_rng(seed)
    bend = rng.uniform(-0.003, 0.003) * AHEAD_M**2
    one = np.array([5.2, 1.7, -1.7, -5.2])[:, None] + bend
    moved = rng.random(4) < 0.5
    other = rng.permutation(one + np.where(moved, rng.uniform(0.35, 0.9), rng.uniform(-0.25, 0.25, 4))[:, None])
    assert disagreements(one, other, 0.3) == disagreements(other, one, 0.3) == 2 * moved.sum()
    assert (disagreements(one, one[::-1], 0.3), disagreements(one, lines(), 0.3)) == (0, 4)


def test_one_line_is_no_partner_for_two_and_a_third_line_on_one_side_is_not_expected():
    assert disagreements(lines(1.8), lines(1.7, 1.9), 0.3) == 1
    assert disagreements(lines(1.8, 4.0), lines(1.8, 4.0, 6.0), 0.3) == 0


def test_a_line_counts_only_where_the_camera_has_it_in_view():
    [seen] = line_offsets(CAMERA, [line(5.4), line(30)])
    assert np.isnan(seen[AHEAD_M < 10]).all()
    np.testing.assert_allclose(seen[AHEAD_M > 11], 5.4)


def test_nothing_fires_when_all_agree_or_a_line_merely_ends():
    assert fired(shadow=LINES_M, mapped=LINES_M) == set()
    assert fired(lambda n: LINES_M[n > 25 :]) == set()
    assert fired(lambda n: LINES_M[n == 25 :], shadow=LINES_M, mapped=LINES_M) == set()


def test_each_trigger_fires_for_its_own_cause():
    assert fired(shadow=(5.4, 1.8, -2.5), mapped=LINES_M) == {"models_disagree"}
    assert fired(shadow=LINES_M, mapped=(*LINES_M, -5.4)) == {"map_disagrees"}
    assert fired(lambda n: LINES_M[n // 3 % 2 :]) == {"lanes_flicker"}
    assert fired(lambda n: LINES_M[n // 3 % 2 :], odometry=None) == {"lanes_flicker"}
    assert fired(odometry=lambda stamp_ns: odometry_at(stamp_ns, speed_mps=4)) == {"driver_deviates"}


def test_a_swerve_is_the_drivers_doing_and_no_flicker():
    def left_m(n):
        return np.clip(n - 25, 0, 4) * 0.45

    def odometry(stamp_ns):
        return odometry_at(stamp_ns, left_m(stamp_ns // STEP_NS))

    assert fired(lambda n: np.subtract(LINES_M, left_m(n)), odometry=odometry) == {"driver_deviates"}


def test_triggers_are_chosen_by_name_and_have_thresholds():
    assert fired(shadow=LINES_M[1:], mapped=LINES_M[1:], chosen=" map_disagrees, ") == {"map_disagrees"}
    assert fired(shadow=LINES_M[1:], chosen="models_disagree:1.5") == set()
    for bad, cause in (("flicker", "not one of driver_deviates"), ("lanes_flicker:nan", "above 0")):
        with pytest.raises(ValueError, match=cause):
            TriggerSet(bad)


def test_a_new_trigger_is_one_file(tmp_path, monkeypatch):
    (tmp_path / "no_lanes.py").write_text("def score(history):\n    return len(history.now.lines) == 0\n")
    monkeypatch.setattr(triggers, "__path__", [*triggers.__path__, str(tmp_path)])
    assert fired(lambda n: ()) == {"no_lanes"}


def test_a_map_gives_lines_only_where_the_car_is_placed_and_the_map_goes_on():
    map_from_road = Pose.from_euler(500, -200, 3, yaw=2.0)
    mapped = [
        MapLine(n, map_from_road.apply(line(left_m, 100)), np.ones(111), "solid") for n, left_m in enumerate(LINES_M)
    ]
    poses = [map_from_road @ Pose.from_euler(x, 0.5) for x in (10, 20, 95)]
    location = Location(PoseTrack.of([0, 1, 2], poses), np.array([0.9, 0.2, 0.9]))
    view = MapView(VectorMap(tuple(mapped), (), Surface(np.empty(0), np.empty(0))), location)

    np.testing.assert_allclose(view.at(0, CAMERA)[0][:, -1], np.subtract(LINES_M, 0.5), atol=1e-6)
    assert view.at(1, CAMERA) == (None, None)
    assert view.at(2, CAMERA)[0] is None
