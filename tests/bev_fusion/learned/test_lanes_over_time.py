"""What the host makes of the lane decoder's outputs from frame to frame."""

import numpy as np
import pytest

from bev_fusion.learned.lane_graph.dead_ends import DeadEnds
from bev_fusion.learned.lane_graph.decoding import decode
from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.landmarks import Landmarks
from bev_fusion.learned.lane_graph.language import CONTROL, CONTROLS, ONWARD, SIGNAL, SIGNALS
from bev_fusion.learned.lane_graph.scores import Graph
from bev_fusion.learned.lane_graph.table import CHANCE, CLASSES, COLUMNS, COS, IS_KEY, IS_READ, KIND, SCORE, X, Y
from bev_fusion.learned.lane_graph.to_lanes import OUT_OF_VIEW, lanes_of
from bev_fusion.learned.layout import VOXEL_M, Size
from bev_fusion.learned.ledger import Instant
from lanestack_core.scene import Lane

SIZE = Size()


@pytest.fixture
def approach(crossroads, faultless):
    """Frames of a drive up to the stop line: when and where, the true lanes, the outputs, and our stop line's row."""
    line = min(
        (each for each in crossroads.lanelets.values() if each.kind == "road" and each.control != "none"),
        key=lambda each: each.centre[0, 0],
    )

    def frames(count=16, last_m=8.0):
        for frame in range(count):
            ahead_m = last_m + 0.8 * (count - 1 - frame)
            x, y = line.centre[-1, 0] - ahead_m, line.centre[-1, 1]
            true = crossroads.around(x, y)
            points, links = faultless(true, *Tokeniser(SIZE).tokenise(true), SIZE)
            ours = (np.hypot(points[:, X] - ahead_m, points[:, Y]) + 9 * (1 - points[:, IS_KEY])).argmin()
            yield Instant(frame / 10, x, y, 0, 8, 0, 0), true, points, links, ours

    return frames


def show(points, rows, control, signal=None, is_read=True):
    points[rows, CLASSES[CONTROL]], points[rows, IS_READ] = np.eye(4)[CONTROLS.index(control)], is_read
    points[rows, CLASSES[SIGNAL]] = np.eye(4)[SIGNALS.index(signal)]


def entries(lanes):
    """Of the junction, by the way that they lead: ours, across and oncoming."""
    turning, found = {lane.id for lane in lanes if lane.turn != "none"}, {1: set(), 0: set(), -1: set()}
    for lane in lanes:
        if lane.turn == "none" and turning & set(lane.successors):
            step = lane.centre[-1] - lane.centre[-2]
            found[round(step[0] / np.linalg.norm(step))].add((lane.control, lane.signal))
    return list(found.values())


@pytest.mark.parametrize("seed", range(3))
def test_key_points_and_turns_that_a_frame_misses_are_remembered(approach, seed):
    dice, landmarks, steady, alone = np.random.default_rng(seed), Landmarks(), np.zeros(2), np.zeros(2)
    for now, true, points, links, _ in approach():
        points[:, SCORE] *= (dice.random(len(points)) > 0.2) | (points[:, IS_KEY] == 0)
        links[..., CHANCE] *= (dice.random(links.shape[:2]) > 0.1) | (links[..., KIND] == 0)
        for counts, outputs in ((alone, (points, links)), (steady, landmarks.steadied(points, links, now))):
            if now.time_s > 0.9:
                counts += Graph(true, 45).connections_in(Graph(lanes_of(*decode(*outputs)), 45))
    assert alone[0] / alone[1] < 0.7
    assert steady[0] / steady[1] > 0.95


def test_the_turns_from_a_stop_line_that_was_passed_are_kept_though_nothing_is_seen(approach):
    landmarks = Landmarks()
    for now, _, points, links, _ in approach(last_m=2):
        landmarks.steadied(points, links, now)
    points[:, SCORE] = 0
    for second in range(1, 6):
        lanes = lanes_of(*decode(*landmarks.steadied(points, links, now._replace(time_s=now.time_s + second))))
    assert sorted(lane.turn for lane in lanes if lane.kind == "road") == ["left", "right", "straight"]


def test_a_key_point_that_stays_away_is_forgotten_and_so_is_all_after_a_gap(approach):
    landmarks = Landmarks()
    for now, _, points, links, _ in approach(4):
        known = landmarks.steadied(points, links, now)[0][:, IS_KEY].sum()
    points[:, SCORE] = 0
    later = [landmarks.steadied(points, links, now._replace(time_s=now.time_s + each))[0] for each in (0.1, 1, 2)]
    assert [len(each) for each in later] == [known, known, 0]


@pytest.mark.parametrize(
    ("read", "guessed", "across", "oncoming"),
    [
        (("yield", None), "stop", ("none", None), ("yield", None)),
        (("stop", None), "signal", ("none", None), ("stop", None)),
        (("none", None), "signal", ("yield", None), ("none", None)),
        (("signal", "green"), "none", ("signal", "red"), ("signal", None)),
        (("signal", "red"), "stop", ("signal", None), ("signal", None)),
    ],
)
def test_the_other_arms_follow_from_the_sign_that_is_read(approach, read, guessed, across, oncoming):
    landmarks = Landmarks()
    for now, _, points, links, ours in approach(3, last_m=1):
        show(points, slice(None), guessed, is_read=False)
        show(points, ours, *read)
        lanes = lanes_of(*decode(*landmarks.steadied(points, links, now)))
    assert entries(lanes) == [{read}, {across}, {oncoming}]


def test_a_sign_holds_once_it_has_left_the_view_and_a_colour_changes_at_once(approach):
    signs, signals = Landmarks(), Landmarks()
    for now, _, points, links, ours in approach(14, last_m=2.5):
        show(points, ours, "stop" if points[ours, X] > 6 else "none")
        at_the_sign = entries(lanes_of(*decode(*signs.steadied(points, links, now))))[0]
        show(points, ours, "signal", "red" if now.time_s < 1.15 else "green")
        at_the_signal = entries(lanes_of(*decode(*signals.steadied(points, links, now))))[0]
    assert (at_the_sign, at_the_signal) == ({("stop", None)}, {("signal", "green")})


@pytest.mark.parametrize("seed", range(6))
def test_any_outputs_leave_the_landmarks_finite(seed):
    dice, landmarks = np.random.default_rng(seed), Landmarks()
    for frame in range(8):
        count = dice.choice([1, 7, 224])
        points, links = dice.random((count, COLUMNS)), dice.random((count, ONWARD, 5))
        points[:, [IS_KEY, IS_READ]] = dice.integers(2, size=(count, 2))
        points[:, [X, Y]], points[:, COS] = dice.uniform(-20, 20, (count, 2)), dice.normal(size=count)
        links[..., 0], links[..., KIND] = (dice.integers(top, size=(count, ONWARD)) for top in (count, 5))
        points[dice.random(points.shape) < 0.002], links[dice.random(links.shape) < 0.01] = np.nan, np.inf
        steadied = landmarks.steadied(points, links, Instant(frame / 10, frame, 0, frame / 20, 10, 0, 0))
        assert all(np.isfinite(each).all() for each in steadied)
        assert all(len(lane.centre) >= 2 for lane in lanes_of(*decode(*steadied)))


def test_a_lane_ends_where_the_road_narrows_under_it_and_not_where_the_view_does():
    def lanes(to_m):
        own, left = (
            np.column_stack([x := np.arange(-40.0, end_m, 2), y + 0 * x]) for y, end_m in ((0, to_m), (3.5, 50))
        )
        return [
            Lane(1, own, np.full(len(own), 1.75), (OUT_OF_VIEW,), left_neighbour=2),
            Lane(2, left, np.full(len(left), 1.75), (OUT_OF_VIEW,), right_neighbour=1),
        ]

    x, y = np.moveaxis(SIZE.centres(VOXEL_M), 2, 0)
    wide, narrowing = (1.0 * (y < 6) * (y > np.interp(x, (24, 36), (-2.5, edge_m))) for edge_m in (-2.5, 1.5))
    assert DeadEnds().cut(lanes(33), wide, Instant(0, 0, 0, 0, 10, 0, 0))[0].successors == (OUT_OF_VIEW,)
    ends, found = DeadEnds(), []
    for time_s, to_m, drivable in ((0, 33, narrowing), (1, 50, wide), (2.1, 50, wide)):
        own, left = ends.cut(lanes(to_m), drivable, Instant(time_s, 10 * time_s, 0, 0, 10, 0, 0))
        found.append((own.centre[-1, 0], own.successors, left.successors))
    goes_on = (OUT_OF_VIEW,)
    assert found == [
        (pytest.approx(25, abs=2), (), goes_on),
        (pytest.approx(15, abs=2), (), goes_on),
        (48, goes_on, goes_on),
    ]
