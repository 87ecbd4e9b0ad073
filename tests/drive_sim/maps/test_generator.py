"""Properties of generated lane graphs, over seeded random specs."""

import itertools
import random
import tracemalloc
from functools import cache

import numpy as np
import pytest
from pydantic import ValidationError
from scipy.spatial import KDTree

from drive_sim.maps import MapSpec, generate
from drive_sim.maps.spec import FEATURES

SEEDS = range(18)


@cache
def random_map(seed):
    dice = random.Random(seed)
    road = list(FEATURES)[seed % 3]
    spec = MapSpec(
        road=road,
        length_m=1500,
        lanes=dice.choice([None, None, 1, 3, 5]),
        curviness=dice.choice([0.3, 1]),
        max_slope=dice.choice([0.04, 0.1]),
        features=dice.sample(FEATURES[road], len(FEATURES[road])),
        turns=dice.choice([["straight"], ["left"], ["right"], ["left", "straight", "right"]]),
        feature_spacing_m=dice.choice([60, 150]),
    )
    return spec, by_id(generate(spec, seed))


def by_id(lanelets):
    return {lanelet.id: lanelet for lanelet in lanelets}


def chords(lanelet):
    return np.diff(lanelet.centre[:, :2] @ [1, 1j])


def curvatures(lanelet):
    steps = chords(lanelet)
    return 2 * np.angle(steps[1:] / steps[:-1]) / (abs(steps[1:]) + abs(steps[:-1]))


def pairs_that_touch(lanelets, within_m):
    """Those whose centre lines come that near, away from their ends."""
    lines = {
        lanelet.id: np.interp(np.arange(1, lanelet.length_m - 1), lanelet.stations, lanelet.centre[:, :2] @ [1, 1j])
        for lanelet in lanelets
    }
    owners = np.repeat(list(lines), [len(line) for line in lines.values()])
    places = np.concatenate(list(lines.values()))
    near = KDTree(np.column_stack([places.real, places.imag])).query_pairs(within_m, output_type="ndarray")
    return {(a, b) for a, b in owners[near].tolist() if a != b}


@pytest.mark.parametrize("seed", SEEDS)
def test_successors_join_in_position_and_heading(seed):
    _, graph = random_map(seed)
    links = {(lanelet.id, id) for lanelet in graph.values() for id in lanelet.successors}
    assert links == {(id, lanelet.id) for lanelet in graph.values() for id in lanelet.predecessors}
    for before, after in ((graph[a], graph[b]) for a, b in links):
        assert before.kind == after.kind
        assert abs(before.left[-1] - after.left[0]).max() < 1e-6
        assert abs(before.right[-1] - after.right[0]).max() < 1e-6
        assert abs(np.angle(chords(after)[0] / chords(before)[-1])) < 0.08


@pytest.mark.parametrize("seed", SEEDS)
def test_lanes_have_their_left_on_the_left_and_neighbours_share_a_border(seed):
    _, graph = random_map(seed)
    for lanelet in graph.values():
        across = (lanelet.left - lanelet.right)[:-1, :2] @ [1, 1j]
        widths = (across * chords(lanelet).conj() / abs(chords(lanelet))).imag
        assert widths.min() > (2.8 if lanelet.kind == "road" else 1.5)
        assert widths.max() < 5.6
        if lanelet.left_neighbour is not None:
            neighbour = graph[lanelet.left_neighbour]
            assert neighbour.right_neighbour == lanelet.id
            assert neighbour.right_marking == lanelet.left_marking == "dashed"
            np.testing.assert_allclose(neighbour.right, lanelet.left, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_bends_and_slopes_suit_the_limits(seed):
    spec, graph = random_map(seed)
    for lanelet in graph.values():
        assert (abs(np.diff(lanelet.centre[:, 2])) / abs(chords(lanelet))).max() <= spec.max_slope * 1.25
        if lanelet.kind == "road":
            assert lanelet.speed_limit_mps**2 * abs(curvatures(lanelet)).max(initial=0) < 2.6
            assert lanelet.speed_limit_mps > 3


@pytest.mark.parametrize("seed", SEEDS)
def test_lanelets_overlap_only_in_junctions_and_tapers(seed):
    _, graph = random_map(seed)
    lanelets = [lanelet for lanelet in graph.values() if lanelet.kind != "crossing"]
    for one, other in ((graph[a], graph[b]) for a, b in pairs_that_touch(lanelets, 1.9)):
        in_junction = "none" not in (one.turn, other.turn)
        in_taper = {*one.successors} & {*other.successors} or {*one.predecessors} & {*other.predecessors}
        assert in_junction or in_taper or one.id in other.predecessors + other.successors


@pytest.mark.parametrize("seed", SEEDS)
def test_turns_are_named_for_their_angle(seed):
    _, graph = random_map(seed)
    for lanelet in graph.values():
        angle = np.angle(chords(lanelet)[-1] / chords(lanelet)[0])
        if lanelet.turn in ("left", "right"):
            assert angle * (1 if lanelet.turn == "left" else -1) > 0.6
        assert (lanelet.signal is not None) == (lanelet.control == "signal")


@pytest.mark.parametrize("control", ["signal", "protected_signal"])
@pytest.mark.parametrize("seed", range(4))
def test_paths_that_cross_are_never_green_together_unless_one_turns(seed, control):
    features, turns = ["crossroads", "t_junction"], ["left", "straight", "right"]
    graph = by_id(generate(MapSpec(road="urban", features=features, controls=[control], turns=turns), seed))
    inside = [lanelet for lanelet in graph.values() if lanelet.turn != "none" or lanelet.kind == "crossing"]
    conflicts = 0
    for one, other in ((graph[a], graph[b]) for a, b in pairs_that_touch(inside, 1.5)):
        turning = {one.turn, other.turn} & {"left", "right"}
        if set(one.predecessors) & set(other.predecessors) or (control == "signal" and turning):
            continue
        signals = [path.signal or graph[path.predecessors[0]].signal for path in (one, other)]
        going = np.array([[signal.colour(time_s) != "red" for time_s in range(150)] for signal in signals])
        assert going.any(axis=1).all()
        assert not going.all(axis=0).any()
        conflicts += 1
    assert conflicts > 4


@pytest.mark.parametrize(("control", "expected"), [("stop", "stop"), ("priority", "yield")])
def test_a_t_junctions_stem_gives_way(control, expected):
    for seed in range(6):
        spec = MapSpec(features=["t_junction"], controls=[control], two_way=True, turns=["left", "straight"])
        graph = by_id(generate(spec.model_copy(update={"length_m": 20}), seed))
        controlled = [lanelet for lanelet in graph.values() if lanelet.control != "none"]
        assert {lanelet.control for lanelet in controlled} == {expected}
        assert {graph[id].turn for lanelet in controlled for id in lanelet.successors} == {"left", "right"}


@pytest.mark.parametrize("road", FEATURES)
def test_an_empty_road_is_as_long_as_asked_and_bends_smoothly(road):
    for seed in range(10):
        lanes = list(generate(MapSpec(road=road, lanes=1, two_way=False), seed))
        line = np.concatenate([chords(lanelet) for lanelet in lanes if lanelet.kind == "road"])
        assert abs(line).sum() == pytest.approx(400, abs=0.1)
        assert abs(line.cumsum().imag).max() > 5
        steps_m = (abs(line[1:]) + abs(line[:-1])) / 2
        speed_mps = max(lanelet.speed_limit_mps for lanelet in lanes)
        jerks = speed_mps**3 * np.diff(np.angle(line[1:] / line[:-1]) / steps_m) / abs(line[1:-1])
        assert abs(jerks).max() < 1.1


def test_a_seed_gives_one_map():
    spec = MapSpec(road="urban", features=["crossroads"])
    first, again, other = (np.vstack([lanelet.left for lanelet in generate(spec, seed)]) for seed in (1, 1, -1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_a_long_road_is_not_held_in_memory():
    stream = generate(MapSpec(length_m=1e6, lanes=1, features=["merge"]), 0)
    tracemalloc.start()
    held = []
    for _ in range(3):
        assert sum(1 for _ in itertools.islice(stream, 150)) == 150
        held.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert held[2] - held[0] < 150_000  # 300 lanelets take over 600 kB


def test_a_feature_must_suit_the_road():
    with pytest.raises(ValidationError, match="highway roads have merge, fork, but no roundabout"):
        MapSpec(road="highway", features=["roundabout"])
