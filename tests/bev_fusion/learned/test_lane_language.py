import numpy as np
import pytest

from bev_fusion.learned.lane_graph.decoding import decode
from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.identities import LaneIds
from bev_fusion.learned.lane_graph.language import KINDS, ONWARD, Link, Token, read, write
from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.lane_graph.near_field import refined
from bev_fusion.learned.lane_graph.scores import Graph
from bev_fusion.learned.lane_graph.to_lanes import OUT_OF_VIEW, lanes_of
from bev_fusion.learned.layout import Size
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane, Line

SIZE = Size()


def spoken(lanes):
    return lanes_of(*Tokeniser(SIZE).tokenise(lanes))


def straight(id, y, from_x=-70, to_x=70, **facts):
    x = np.linspace(from_x, to_x, 40)
    return Lane(id, np.column_stack([x, np.full(40, y)]), np.full(40, 1.75), **facts)


def own_lane(lanes):
    return min((lane for lane in lanes if lane.centre[-1, 0] > 0), key=lambda lane: np.hypot(*lane.centre.T).min())


def beside_the_road(crossroads, x):
    """The car's y, in the right-hand lane."""
    return next(
        lane.centre[0, 1]
        for lane in crossroads.around(x)
        if lane.kind == "road" and lane.centre[0, 0] < 0 < lane.centre[-1, 0]
    )


@pytest.mark.parametrize("seed", range(20))
def test_any_graph_survives_being_written_and_read(seed):
    dice = np.random.default_rng(seed)
    pairs = {frozenset(pair): pair for pair in map(tuple, dice.integers(12, size=(2 * seed, 2)).tolist())}
    links = [
        Link(*pair, dice.integers(len(KINDS)), tuple(dice.random(2))) for key, pair in pairs.items() if len(key) == 2
    ]
    sentence = write(links)
    assert sorted(read(sentence)) == sorted(links)
    named = [token.point for token in sentence if token.word in ("start", "continue", "end")]
    assert len(named) == len(set(named))


def test_a_fork_and_a_merge_are_spelled_out():
    sentence = write([Link(0, 1), Link(1, 2), Link(2, 3), Link(1, 4), Link(4, 2)])
    words = " ".join(f"{token.word} {token.point}" for token in sentence)
    assert words == "start 0 continue 1 continue 2 end 3 fork 1 continue 4 merge 2"


@pytest.mark.parametrize(
    "words",
    [
        "continue 0",
        "fork 0 end 1",
        "start 0",
        "start 0 merge 1",
        "start 0 merge 0",
        "start 0 continue 1 merge 0",
        "start 0 end 1 start 1 end 2",
    ],
)
def test_what_is_no_sentence_is_refused(words):
    words = words.split()
    with pytest.raises(ValueError, match=r"cannot follow|no end"):
        read([Token(word, int(point)) for word, point in zip(words[::2], words[1::2], strict=True)])


@pytest.mark.parametrize("seed", range(12))
def test_any_scores_give_a_sound_graph(seed):
    dice, count = np.random.default_rng(seed), 60
    points, links = dice.random((count, 30)), dice.random((count, ONWARD, 5))
    points[:, 1], points[:, 3:5] = dice.integers(2, size=count), dice.integers(-12, 12, (count, 2))
    points[:, 5:7] -= 0.5
    links[..., 0], links[..., 2] = (
        dice.integers(count, size=(count, ONWARD)),
        dice.choice([0, 0, 0, 1, 4], (count, ONWARD)),
    )
    points[dice.random(points.shape) < 0.002], links[dice.random(links.shape) < 0.01] = np.nan, np.inf
    lanes = LaneIds().assign(lanes_of(*decode(points, links)), Pose())
    by_id = {lane.id: lane for lane in lanes}
    assert len(by_id) == len(lanes) > 3
    assert OUT_OF_VIEW not in by_id
    for lane in lanes:
        assert len(lane.centre) == len(lane.half_width_m) >= 2
        assert (np.linalg.norm(np.diff(lane.centre, axis=0), axis=1) > 1e-3).all()
        assert {lane.left_neighbour, lane.right_neighbour} <= {None, *by_id} - {lane.id}
        for id in set(lane.successors) - {OUT_OF_VIEW}:
            np.testing.assert_allclose(by_id[id].centre[0], lane.centre[-1], atol=1e-9)


@pytest.mark.parametrize(
    ("road", "feature"),
    [
        ("urban", "crossroads"),
        ("urban", "roundabout"),
        ("rural", "t_junction"),
        ("rural", "merge"),
        ("highway", "fork"),
    ],
)
def test_the_language_can_say_the_simulators_roads(roads, faultless, road, feature):
    """From lanes to tokens, to labels, and through the decoder back to lanes."""
    world, covered, connected = roads(road=road, features=(feature,)), np.zeros(2), np.zeros(2)
    fork = next(each for each in world.lanelets.values() if len(each.successors) > 1 or len(each.predecessors) > 1)
    x, y, _ = fork.centre[-1 if len(fork.successors) > 1 else 0]
    for behind_m, yaw in ((30, 0), (5, 0.8), (-10, 2.5)):
        true = world.around(x - behind_m, y, yaw)
        found = lanes_of(*decode(*faultless(true, *Tokeniser(SIZE).tokenise(true), SIZE)))
        for one, other in ((true, found), (found, true)):
            covered += Graph(one, 45).covered_by(Graph(other, 45))
            connected += Graph(one, 45).connections_in(Graph(other, 45))
    assert covered[0] / covered[1] > 0.98
    assert connected[0] / connected[1] > 0.95


def test_a_missed_point_does_not_break_its_lane(faultless):
    true = [straight(1, 0.2)]
    points, links = faultless(true, *Tokeniser(SIZE).tokenise(true), SIZE)
    points[2, 0] = 0
    (lane,) = lanes_of(*decode(points, links))
    assert (lane.centre[[0, -1], 0].tolist(), lane.successors) == ([-49.5, 49.5], (OUT_OF_VIEW,))


def test_wrong_lanes_score_badly():
    true = Graph([straight(1, 0)], 50)
    assert [true.covered_by(Graph([lane], 50))[0] for lane in (straight(1, 1.1), straight(1, 0, 70, -70))] == [0, 0]
    fork = [straight(1, 0, -40, 0, successors=(2, 3)), straight(2, 0, 0, 40), straight(3, 4, 0, 40)]
    assert Graph(fork, 50).connections_in(Graph([straight(1, 0), fork[2]], 50)) == (1, 2)


def test_neighbours_markings_and_a_lanes_end_are_kept():
    lanes = spoken(
        [straight(1, 0, to_x=30, left_marking="dashed"), straight(2, 3.5, successors=(9,)), straight(3, 7, 70, -70)]
    )
    own = own_lane(lanes)
    left = next(lane for lane in lanes if lane.id == own.left_neighbour)
    assert (own.successors, own.left_marking, own.right_neighbour) == ((), "dashed", None)
    assert (left.centre[0, 1], left.right_neighbour, left.left_neighbour) == (3.5, own.id, None)


def test_a_signal_shows_only_to_those_who_face_it_and_its_lane_keeps_its_id(crossroads):
    ids, seen, colours = LaneIds(), set(), set()
    for x in range(48, 104, 5):
        y = beside_the_road(crossroads, x)
        true = crossroads.around(x, y, time_s=x)
        lanes = ids.assign(spoken(true), Pose.from_euler(x, y))
        own = own_lane(lanes)
        seen.add(own.id)
        if x > 80:
            assert (own.control, own.signal) == (
                "signal",
                own_lane([each for each in true if each.control != "none"]).signal,
            )
            assert all(lane.signal is None for lane in lanes if lane is not own)
            colours.add(own.signal)
    assert len(seen) == 1
    assert len(colours) > 1


@pytest.mark.parametrize(("end", "turn"), [((80, 0), "straight"), ((0, 80), "left"), ((0, -80), "right")])
def test_the_route_follows_a_coarse_map(crossroads, end, turn):
    y = beside_the_road(crossroads, 100)
    lanes = {lane.id: lane for lane in spoken(crossroads.around(100, y))}
    middle = np.mean([each.centre.mean(axis=0)[:2] for each in crossroads.lanelets.values() if each.turn != "none"], 0)
    navigation = NavigationMap(np.array([(0, 0), middle, middle + end]) + np.array([2, -2]))
    route = navigation.lanes_to_take(list(lanes.values()), Pose.from_euler(100, y))
    assert [lanes[id].turn for id in route[:2]] == ["none", turn]
    assert navigation.lanes_to_take(list(lanes.values()), Pose.from_euler(100, 60)) == ()
    assert navigation.raster(Pose.from_euler(100, y), SIZE)[:, 5, [25, 35]].tolist() == [[1, 0], [1, 0]]


def test_sharp_lines_pull_the_near_field_and_odd_ones_do_not():
    points, _ = Tokeniser(SIZE).tokenise([straight(1, 0.4)])

    def lines(*offsets):
        return [Line(1, straight(1, y, -2, 40).centre, np.full(40, 0.1), 1.0) for y in offsets]

    moved, agreement = refined(points, lines(1.75, -1.75))
    near = (points.places.real > 0) & (points.places.real < 25)
    assert (agreement, np.abs(moved.places.imag[near]).max() < 0.05) == (1, True)
    assert (moved.places.imag[points.places.real > 30] == 0.4).all()
    moved, agreement = refined(points, lines(0.6))
    assert (agreement, (moved.places == points.places).all()) == (0, True)
