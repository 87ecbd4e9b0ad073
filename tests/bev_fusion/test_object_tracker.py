import math
from dataclasses import replace

import numpy as np
import pytest

from bev_fusion.ego_motion import Step
from bev_fusion.objects.settings import ObjectSettings
from bev_fusion.objects.tracker import ObjectTracker
from bev_fusion.stage import FusionSettings, FusionStage
from lanestack_core.camera import Camera, mount
from lanestack_core.detections import DetectionSet
from lanestack_core.lanes import LaneSet
from lanestack_core.ros.detections import detections_fields, read_detections, skipped_fields
from lanestack_core.ros.scene import read_scene, scene_fields
from lanestack_core.ros.typestore import as_sent
from lanestack_core.scene import PredictedPath

from .seen_boxes import FRONT, box_of, user

SPEED_MPS, FRAME_NS = 10.0, 100_000_000
STEP = Step(0.1, SPEED_MPS / 10, 0.0, 0.0, SPEED_MPS, measured=True)


def at(frame, *users):
    """As seen at that frame, while we drive straight on."""
    return [replace(x, x=x.x + (x.vx - SPEED_MPS) * frame / 10, y=x.y + x.vy * frame / 10) for x in users]


def drive(frames, boxes=None, network=lambda frame: [], trusted=False, every=2, late=0, camera=FRONT):
    """Each frame's objects. `boxes` and `network` say what each sees at a frame. Boxes are a pixel off."""
    tracker, random, results = ObjectTracker(ObjectSettings()), np.random.default_rng(0), []
    for frame in range(frames):
        if boxes and (seen := frame - late) >= 0 and seen % every == 0:
            exact = filter(None, (box_of(each, camera) for each in boxes(seen)))
            found = tuple(replace(each, box=tuple(each.box + random.normal(0, 1, 4))) for each in exact)
            tracker.add_boxes(DetectionSet(seen * FRAME_NS, camera, found))
        results.append(tracker.process(frame * FRAME_NS, STEP, FRONT, network(frame), trusted))
    return results


def nearest(objects, true):
    return min(objects, key=lambda each: math.hypot(each.x - true.x, each.y - true.y))


def test_traffic_keeps_its_ids_and_gets_its_velocities_and_paths():
    lead, parked, oncoming = user(20, 0, vx=8), user(45, -4, scale=1.08), user(70, 3.5, yaw=math.pi, vx=-10)
    walker = user(40, 9, "pedestrian", vy=-1.4)
    traffic = lead, parked, oncoming, walker
    results = drive(25, lambda frame: at(frame, *traffic))
    for true in traffic:
        assert len({nearest(results[frame], *at(frame, true)).id for frame in range(8, 25)}) == 1
        [now] = at(24, true)
        found = nearest(results[-1], now)
        assert math.hypot(found.x - now.x, found.y - now.y) < max(1.0, 0.1 * now.x)
        assert (found.vx, found.vy) == (pytest.approx(true.vx, abs=1.5), pytest.approx(true.vy, abs=0.6))
        [path] = found.paths
        assert path.points[0] == pytest.approx([found.x, found.y])
        assert path.points[2] - path.points[0] == pytest.approx([found.vx, found.vy])
    assert len(results[-1]) == 4
    assert nearest(results[-1], *at(24, parked)).vx == 0
    assert abs(nearest(results[-1], *at(24, oncoming)).yaw) == pytest.approx(math.pi, abs=0.15)


def test_a_car_that_stands_in_our_lane_is_soon_known_to_stand():
    results = drive(12, lambda frame: at(frame, user(45, 0)))
    assert [len(objects) for objects in results[:3]] == [0, 0, 1]
    assert all(abs(objects[0].vx) < 3 for objects in results[8:])


@pytest.mark.parametrize(("every", "late"), [(2, 3), (10, 10)])
def test_late_boxes_are_fused_at_their_own_stamp(every, late):
    parked = user(70, -3.5)
    results = drive(45, lambda frame: at(frame, parked), every=every, late=late)
    for frame in range(32, 45):
        [found], [now] = results[frame], at(frame, parked)
        assert found.x == pytest.approx(now.x, abs=3)  # we drive 10 m and more before a box comes
    assert len({objects[0].id for objects in results[32:]}) == 1


def test_late_boxes_do_not_drag_back_a_track_that_the_network_keeps_up():
    def seen(frame):
        return at(frame, user(15, 0, vx=18))

    [found] = drive(25, seen, seen, trusted=True, late=8)[-1]
    assert (found.x, found.vx) == (pytest.approx(seen(24)[0].x, abs=0.5), pytest.approx(18, abs=0.5))


def test_a_box_that_flickers_in_our_lane_never_reaches_the_planner():
    assert not any(drive(30, lambda frame: [user(20, 0)] if frame % 6 == 0 else []))


def test_a_car_outlasts_one_missed_look_but_not_two():
    results = drive(24, lambda frame: [user(20, 0)] if frame != 8 and frame < 16 else [])
    assert {objects[0].id for objects in results[2:18]} == {1}
    assert not any(results[18:])


def test_another_camera_needs_a_mount():
    rear = Camera("rear", FRONT.lens, mount(-0.9, 0, 1.2, yaw=math.pi))
    [found] = drive(4, lambda frame: [user(-15, 3)], camera=rear)[-1]
    assert (found.x, found.y) == pytest.approx((-15, 3), abs=1)
    assert not any(drive(4, lambda frame: [user(-15, 3)], camera=replace(rear, mount_assumed=True)))


def test_a_trusted_network_gives_its_heading_and_paths_and_a_hidden_car_is_remembered():
    def seen(frame):
        turning = PredictedPath(np.array([[30.0, 0], [35, 1], [39, 4]]), 0.5, 0.7)
        far = user(30, 0, yaw=0.1, vx=10, confidence=0.9, paths=(turning,))
        return [user(12, 0, "truck", vx=10, confidence=0.9), *([far] if frame < 5 or frame == 26 else [])]

    results = drive(60, network=seen, trusted=True)
    far = results[4][1]
    assert (far.yaw, far.paths[0].probability) == pytest.approx((0.1, 0.7))
    assert far.paths[0].points[-1] == pytest.approx([39, 4], abs=0.1)
    assert all([each.id for each in objects] == [1, 2] for objects in results[:50])
    assert len(results[-1]) == 1


def test_on_a_real_camera_what_only_the_network_sees_is_held_back_where_boxes_contradict_it():
    real, phantom = user(25, -3.5, vx=10), user(18, 0, vx=10, confidence=0.95)
    results = drive(25, lambda frame: [real], lambda frame: [replace(real, x=27, confidence=0.9), phantom])
    assert {each.id for objects in results for each in objects} == {1}
    assert results[-1][0].x == pytest.approx(25, abs=1.5)


@pytest.mark.parametrize(
    ("found", "is_reported"),
    [
        (user(-15, 0, vx=10, confidence=0.9), True),
        (user(-15, 0, vx=10, confidence=0.6), False),
        (user(-15, 0, vx=10, confidence=0.9, scale=0.3), False),
        (user(0.5, 0.5, vx=10, confidence=0.9), False),
        (user(math.nan, 0, vx=10, confidence=0.9), False),
    ],
    ids=["sound", "unsure", "toy", "inside-us", "nan"],
)
def test_where_no_detector_looks_it_must_last_and_be_possible(found, is_reported):
    results = drive(14, lambda frame: [], lambda frame: [found])
    assert not any(results[:10])
    assert bool(results[-1]) == is_reported


def test_the_stage_takes_boxes_as_messages_and_its_objects_travel_with_their_paths():
    stage, box = FusionStage(FusionSettings()), box_of(user(20, 0))
    assert read_detections(as_sent("detections", skipped_fields(0, ""))) is None

    def process(frame):
        sent = detections_fields(DetectionSet(frame * FRAME_NS, None, (box,)), "")
        stage.add_detections(read_detections(as_sent("detections", sent)))
        return stage.process(LaneSet(frame * FRAME_NS, FRONT, ()))

    scenes = [process(frame) for frame in (50, 51, 52, 53, 52, 0, 1)]
    assert [len(scene.objects) for scene in scenes] == [0, 1, 1, 1, 1, 0, 1]  # a late frame, and then a new drive
    [sent], [read] = scenes[3].objects, read_scene(as_sent("scene", scene_fields(scenes[3]))).objects
    assert read.vx == pytest.approx(15, abs=0.5)
    assert (read.paths[0].step_s, read.paths[0].probability) == (0.5, 1)
    assert read.paths[0].points == pytest.approx(sent.paths[0].points)


@pytest.mark.parametrize(("lost", "new"), [("car", "pedestrian"), ("truck", "pedestrian"), ("pedestrian", "car")])
def test_a_person_and_a_vehicle_never_share_a_track(lost, new):
    before, after = user(20, -3, lost), user(20, -3, new, vy=2)
    results = drive(7, network=lambda frame: at(frame, before if frame < 6 else after), trusted=True)
    [found] = [each for each in results[-1] if each.id != results[0][0].id]
    assert (found.label, found.length) == (new, pytest.approx(after.length))
    assert (found.vx, found.vy) == pytest.approx((0, 2))
