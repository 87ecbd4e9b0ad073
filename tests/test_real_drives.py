"""Real recordings through every stage, with the starter model."""

from collections import defaultdict
from contextlib import closing
from itertools import islice

import numpy as np

from bev_fusion.stage import FusionSettings, FusionStage
from camera_ingest.sources import open_source
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core import polyline
from lanestack_core.vehicle import Vehicle
from planner.stage import PlannerSettings, PlannerStage

AHEAD_M = 12.0


def replay(path, every=1):
    """(scene, plan) for each frame, or for one in `every` to save time."""
    fusion, planner = FusionStage(FusionSettings()), PlannerStage(PlannerSettings(), Vehicle())
    results = []
    with closing(LaneStage(LaneSettings(device="cpu"))) as detector:
        for capture in islice(open_source(str(path)).captures(), 0, None, every):
            for odometry in capture.odometry:
                fusion.add_odometry(odometry)
            scene = fusion.process(detector.process(capture.frame, capture.camera))
            results.append((scene, planner.process(scene)))
    return results


def goes_on(plan):
    return plan.status != "stop" and plan.x.max() >= AHEAD_M


def is_between_the_lines_of_the_lane(scene, plan):
    sides = np.array([np.interp(AHEAD_M, *line.points.T) for line in scene.lines if line.points[-1, 0] >= AHEAD_M])
    left, right = sides[sides > 0].min(initial=np.inf), sides[sides < 0].max(initial=-np.inf)
    return 2.5 <= left - right <= 5 and goes_on(plan) and right < np.interp(AHEAD_M, plan.x, plan.y) < left


def test_an_uncalibrated_dashcam_clip_has_its_lane_and_a_plan_in_it(shared):
    results = replay(shared / "data/video/solidYellowLeft.mp4", every=10)
    assert {scene.odometry_state for scene, _ in results} == {"assumed"}
    assert np.mean([is_between_the_lines_of_the_lane(scene, plan) for scene, plan in results]) >= 0.95


def test_plans_follow_a_recorded_drive_and_the_line_that_it_crosses_keeps_its_id(shared):
    results = replay(shared / "data/drives/kitti_0013")
    assert len(results) == 144
    driven = polyline.cleaned(np.array([scene.ego.odom_from_base.translation[:2] for scene, _ in results]))

    def is_along_the_road(scene, plan):
        """The driver changes lanes and the planner does not, so they may be up to a lane apart."""
        ahead = scene.ego.odom_from_base.apply(np.array([AHEAD_M, np.interp(AHEAD_M, plan.x, plan.y), 0]))
        return goes_on(plan) and abs(polyline.locate(driven, ahead[:2])[1]) < 2.5

    assert sum(is_along_the_road(scene, plan) for scene, plan in results) >= 115

    beside = defaultdict(list)
    for scene, _ in results:
        for line in scene.lines:
            beside[line.id].append(np.interp(0, *line.points.T))
    assert any(min(sides) < -1 and max(sides) > 1 for sides in beside.values())
