from dataclasses import replace

import numpy as np
import pytest

from lanestack_core.scene import DRIVABLE, Grid, RoadUser
from planner.watchdog import Watchdog

from .roads import Road, planner

ROAD = Road(sight_m=80)


class Watched(Watchdog):
    """On a clock that the test sets, after ten scenes at `rate_hz`, of which the last came at 1 s."""

    def __init__(self, rate_hz=36.0, stage=None):
        super().__init__(stage or planner(), 0.5, lambda: self.now_s, "/bev/scene")
        for t in 1 - np.arange(10)[::-1] / rate_hz:
            self.now_s = t
            assert self.watch() is None
            self.plan = self.process(scene_at(t))

    def at(self, now_s):
        self.now_s = now_s
        return self


def scene_at(t):
    return ROAD.scene(t + 10, complex(12 * (t + 10)), station=12 * (t + 10))


@pytest.mark.parametrize(("rate_hz", "patience_s"), [(36, 0.1), (10, 0.3), (2.5, 0.5)])
def test_silence_gives_one_comfortable_stop_in_the_lane_until_scenes_come_again(rate_hz, patience_s):
    watched = Watched(rate_hz)
    assert watched.at(1 + patience_s - 0.01).watch() is None
    first, later = watched.at(1.01 + patience_s).watch(), watched.at(3.01 + patience_s).watch()
    assert (first.status, first.speed[-1]) == ("stop", 0)
    assert watched.problems() == ([], ["stop: no fresh scene on /bev/scene"])
    assert -3 < first.acceleration.min() < -2
    assert np.abs(first.y).max() < 0.1
    assert later.speed[0] == pytest.approx(np.interp(2, first.t, first.speed), abs=0.1)
    assert watched.at(4).process(scene_at(4)).status == "ok"
    assert (watched.watch(), watched.problems()) == (None, ([], []))


def test_a_stamp_that_stands_still_is_silence():
    watched = Watched()
    assert watched.at(1.05).process(scene_at(1)).status == "ok"
    assert watched.at(1.11).watch().status == watched.process(scene_at(1)).status == "stop"


def test_a_late_scene_gets_the_present_plan_from_where_the_car_was():
    watched = Watched()
    late = watched.process(scene_at(0.9))
    assert (late.stamp_ns, late.status) == (scene_at(0.9).stamp_ns, "degraded")
    np.testing.assert_allclose(late.t, watched.plan.t + 0.1)
    np.testing.assert_allclose(late.x, watched.plan.x + 1.2, atol=0.01)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda scene: replace(scene, lines=tuple(replace(line, points=line.points * np.nan) for line in scene.lines)),
        lambda scene: replace(scene, objects=(RoadUser(1, "car", np.inf, 0, 0, 4, 2, 1.5),)),
    ],
)
def test_nan_in_a_scene_gives_a_finite_stop_with_its_reason(spoil):
    watched = Watched()
    open_ground = Grid(np.full((160, 200), DRIVABLE, np.int8), 0.5, (-10, -40))
    plan = watched.process(spoil(replace(scene_at(1.03), drivable=open_ground)))
    assert plan.acceleration.min() == pytest.approx(-2.5, abs=0.1)
    assert np.interp(2, plan.t, plan.speed) < plan.speed[0] - 3
    assert (plan.status, plan.speed[-1], np.isfinite([plan.x, plan.y, plan.speed]).all()) == ("stop", 0, True)
    assert "NaN" in watched.problems()[1][0]
    assert watched.process(scene_at(1.06)).status == "ok"


def test_nan_in_a_plan_is_never_published(monkeypatch):
    stage = planner()
    watched = Watched(stage=stage)
    monkeypatch.setattr(stage, "process", lambda *_: replace(watched.plan, y=watched.plan.y * np.nan))
    plan = watched.process(scene_at(1.03))
    assert (plan.status, len(plan.y), watched.problems()[1]) == ("stop", 0, ["stop: the plan holds NaN or infinity"])
