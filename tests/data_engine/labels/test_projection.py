import math

import numpy as np
import pytest

from data_engine.labels.lane_labels import label_lanes
from data_engine.labels.projection import Projector
from data_engine.mapping.surface import Surface
from data_engine.mapping.vector_map import MapLine, VectorMap
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose

PINHOLE = Lens(640, 360, 500.0, 500.0, 319.5, 179.5)
LENSES = [
    PINHOLE,
    Lens(640, 360, 480.0, 480.0, 330, 170, distortion=(-0.3, 0.08, 0.001, 0, 0)),
    Lens(640, 480, 260.0, 260.0, 320, 240, "equidistant", (0.05, -0.01, 0, 0)),
]
DASHCAM = Camera("front", PINHOLE, mount(1.8, 0, 1.4))
FLAT = Surface(np.array([0]), np.array([0.0]))


def line(id, offset_m, marking="solid", start_m=-100, end_m=100, bend=1e-6, confidence=1.0):
    turns, radius_m = np.arange(start_m, end_m + 1) * bend, 1 / bend - offset_m
    points = np.column_stack([radius_m * np.sin(turns), 1 / bend - radius_m * np.cos(turns), 0 * turns])
    return MapLine(id, points, np.full(len(points), confidence), marking)


def label(lines, camera=DASHCAM, pose=None, surface=FLAT, located=1.0, mask=None, grey=None):
    seen = Projector(VectorMap(tuple(lines), (), surface)).lines(camera, pose or Pose())
    blank = np.full((camera.lens.height, camera.lens.width), 90, np.uint8)
    return label_lanes(seen, camera, blank if grey is None else grey, located, mask)


def slots(labels):
    return {lane.slot: lane.line for lane in labels.lanes if lane.slot}


@pytest.mark.parametrize("seed", range(30))
def test_labels_lie_on_their_lines_in_the_right_slots_for_any_lens_bend_and_frame(seed):
    dice = np.random.default_rng(seed)
    bend, backwards = dice.choice([-1, 1]) / dice.uniform(150, 2000), seed % 2
    offsets_m = 3.5 * (np.arange(6) - 2.5) + dice.uniform(-1.2, 1.2)
    camera = Camera("c", LENSES[seed % 3], mount(0, 0, 1.5, *dice.normal(0, 0.03, 2), math.pi * backwards))
    pose = Pose.from_euler(*dice.normal(0, 500, 3), *dice.normal(0, 0.03, 2), dice.uniform(-3, 3))
    lines = [line(id, offset, bend=bend) for id, offset in enumerate(offsets_m)]
    lines = [MapLine(x.id, pose.apply(x.points)[:: dice.choice([-1, 1])], x.confidence, x.marking) for x in lines]

    labels = label(lines, camera, pose)
    assert [slots(labels)[slot] for slot in (1, 2, 3, 4)] == ([1, 2, 3, 4] if backwards else [4, 3, 2, 1])
    assert (labels.complete, labels.confidence > 0.8) == (True, True)
    for lane in labels.lanes:
        points = np.array(lane.points)
        assert ((points >= 0) & (points <= (camera.lens.width - 1, camera.lens.height - 1))).all()
        assert not lane.slot or (np.diff(points[:, 1]) < 0).all()
        radii_m = np.hypot(*(camera.ground_points(points) - (0, 1 / bend)).T)
        np.testing.assert_allclose(radii_m, abs(1 / bend - offsets_m[lane.line]), atol=0.02)


def test_a_line_ends_where_a_crest_hides_it():
    xs = np.arange(-20.0, 100)
    points = [np.column_stack([xs, 0 * xs + y, -(xs**2) / 600]) for y in (-6, -2, 2, 6)]
    surface = Surface.fit(points[1][:, :2], np.vstack(points), np.full(4 * len(xs), 0.001))
    lines = tuple(MapLine(id, each, np.ones(len(xs)), "solid") for id, each in enumerate(points))
    seen = Projector(VectorMap(lines, (), surface)).lines(DASHCAM, Pose())
    grazing_m = math.sqrt(600 * 1.4)
    assert [grazing_m < each.ground[each.shown][-1, 0] < grazing_m + 10 for each in seen] == [True] * 4


def test_only_boundaries_of_the_cameras_road_get_slots():
    across = MapLine(9, np.column_stack([np.full(41, 15.0), np.arange(-20.0, 21), np.zeros(41)]), np.ones(41), "solid")
    lines = [line(0, 1.7, "kerb"), line(1, 5.2), line(2, -1.4, "kerb"), line(3, -1.8), line(4, -12), across]
    labels = label(lines)
    assert (slots(labels), len(labels.lanes)) == ({2: 0, 3: 3}, 6)


def test_a_line_that_begins_further_round_a_bend_keeps_its_side():
    labels = label([line(0, 1.7, bend=0.01), line(1, -1.8, start_m=30, bend=0.01)])
    assert slots(labels) == {2: 0, 3: 1}


def test_a_side_camera_has_lines_but_no_slots():
    labels = label([line(0, 5), line(1, -5)], Camera("left", PINHOLE, mount(1, 1, 1.4, 0, 0.2, math.pi / 2)))
    assert [(lane.line, lane.slot) for lane in labels.lanes] == [(0, None)]
    assert np.ptp(labels.lanes[0].points, axis=0)[0] > 600


@pytest.mark.parametrize(
    ("lines", "located", "doubt", "complete"),
    [
        ([line(0, 2), line(1, -2)], 0.3, "the car's place is uncertain", True),
        ([line(0, 2, confidence=0.3), line(1, -2, confidence=0.4)], 1, "the map is unsure of these lines", True),
        ([line(0, 2, end_m=15), line(1, -2, end_m=15)], 1, "the map ends close ahead", True),
        ([line(0, 2)], 1, "the map lacks a boundary", False),
        ([], 1, "the map lacks a boundary", False),
    ],
)
def test_each_fault_keeps_a_picture_out_of_training_and_is_named(lines, located, doubt, complete):
    labels = label(lines, located=located)
    assert (labels.confidence < 0.5, labels.doubt, labels.complete) == (True, doubt, complete)


def test_paint_beside_the_labels_speaks_against_them_but_noise_and_road_users_do_not():
    ground = DASHCAM.ground_points(np.dstack(np.meshgrid(np.arange(640), np.arange(360))))
    noise = np.random.default_rng(0).normal(60, 12, (360, 640))

    def judged(*paint_m, mask=None):
        is_paint = (np.abs(ground[..., 1:] - np.array(paint_m)) < 0.08).any(axis=-1)
        return label([line(0, 2), line(1, -2)], mask=mask, grey=(noise + 100 * is_paint).clip(0, 255).astype(np.uint8))

    shifted = judged(2.6, -1.4)
    assert (shifted.doubt, shifted.confidence < 0.2) == ("the paint lies beside the labels", True)
    assert shifted.lanes[0].confidence == shifted.confidence
    covered = judged(2.6, -1.4, mask=np.full((360, 640), 255, np.uint8))
    assert [each.confidence for each in (judged(2.05, -1.95), judged(), covered)] == [1, 1, 1]


def test_a_line_runs_on_behind_a_road_user_and_says_where():
    mask = np.zeros((360, 640), np.uint8)
    mask[220:260, :320] = 255
    left, right = label([line(0, 2), line(1, -2)], mask=mask).lanes
    rows = np.rint(left.points)[:, 1]
    assert (left.hidden, right.hidden) == (np.flatnonzero((rows >= 220) & (rows < 260)).tolist(), [])
    assert 0 < left.hidden[0] < left.hidden[-1] < len(rows) - 1
