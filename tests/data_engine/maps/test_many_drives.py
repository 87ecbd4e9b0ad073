import numpy as np
import pytest

from data_engine.mapping.lanelet2_file import write_lanelet2
from drive_sim import maps
from lanestack_cli.autolabel.scores import aligned_by, score_lines

pytest.importorskip("gtsam", reason="needs the engine extra")

from data_engine.mapping.build import build_map
from data_engine.mapping.locate import locate_passage

from .plain import painted, reconstruction, texture

HALF_M = 1.75


def straight(start, end):
    return np.linspace(start, end, round(np.hypot(*np.subtract(end, start))) + 1)


def arc(centre, radius_m, from_rad, to_rad):
    angles = np.linspace(from_rad, to_rad, round(abs(to_rad - from_rad) * radius_m) + 1)
    return centre + radius_m * np.column_stack([np.cos(angles), np.sin(angles)])


def lifted(lines):
    return [np.column_stack([line, np.zeros(len(line))]) for line in lines]


# A two-way road along y = 100, with its right line open where a side road leaves along x = 70.
MAIN = [straight((-20, y), (145, y)) for y in (103.5, 100)]
LINES = [
    *MAIN,
    *(straight((first, 96.5), (last, 96.5)) for first, last in ((-20, 58), (80, 145))),
    *(straight((x, 86), (x, 10)) for x in (70 - HALF_M, 70 + HALF_M)),
]
PATHS = {
    "east": straight((20, 98.25), (125, 98.25)),
    "west": straight((130, 101.75), (5, 101.75)),
    "turn": np.vstack(
        [straight((0, 98.25), (59, 98.25)), arc((60, 88.25), 10, np.pi / 2, 0), straight((70, 87), (70, 35))]
    ),
}


@pytest.fixture(scope="module")
def junction():
    picture = painted(LINES)
    drives = [
        reconstruction(name, path, picture, LINES, drift)
        for (name, path), drift in zip(PATHS.items(), (4e-5, -5e-5, 2e-5), strict=True)
    ]
    stranger, _ = reconstruction("elsewhere", PATHS["east"], painted(LINES, seed=1), LINES)
    vector_map, locations = build_map([stranger, *(own for own, _ in drives)])
    world_from_map = aligned_by([(place.track, true) for place, (_, true) in zip(locations[1:], drives, strict=True)])
    return vector_map, locations, world_from_map, stranger


def lanelet_at(junction, x, y):
    vector_map, _, world_from_map, _ = junction
    return min(
        vector_map.lanelets, key=lambda each: np.hypot(*(world_from_map.apply(each.centre)[:, :2] - (x, y)).T).min()
    )


def reaches(vector_map, start, goal):
    found = [start.id]
    for id in found:
        found += [each for each in vector_map.lanelet(id).successors if each not in found]
    return goal.id in found


def test_drives_in_frames_of_their_own_and_either_direction_make_one_map(junction):
    vector_map, locations, world_from_map, _ = junction
    wanted = np.vstack(lifted([MAIN[0][35:140], MAIN[1][35:140], LINES[4][15:50]]))

    score = score_lines([line.points for line in vector_map.lines], lifted(LINES), wanted, world_from_map)

    assert locations[0] is None
    assert vector_map.drives == tuple(PATHS)
    assert (score.error_m < 0.06, score.coverage) == (True, 1)
    assert [line.marking for line in vector_map.lines] == ["solid"] * len(LINES)


def test_lanes_run_as_they_were_driven_past_a_gap_in_the_paint_and_round_the_turn(junction):
    vector_map = junction[0]
    west_end, east_end, side_road = (lanelet_at(junction, *place) for place in ((15, 98), (120, 98), (70, 45)))

    assert reaches(vector_map, west_end, east_end)
    assert reaches(vector_map, west_end, side_road)
    assert reaches(vector_map, lanelet_at(junction, 120, 102), lanelet_at(junction, 15, 102))
    assert not reaches(vector_map, east_end, west_end)
    assert [each.turn for each in vector_map.lanelets if each.turn != "none"] == ["right"]


def test_the_simulator_and_the_lanelet2_package_read_the_same_graph(junction, tmp_path):
    write_lanelet2(junction[0], path := tmp_path / "map.osm")
    ours = {each.id: sorted(each.successors) for each in junction[0].lanelets}
    assert {each.id: sorted(each.successors) for each in maps.load(path)} == ours

    lanelet2 = pytest.importorskip("lanelet2")
    loaded, errors = lanelet2.io.loadRobust(
        str(path), lanelet2.projection.LocalCartesianProjector(lanelet2.io.Origin(0, 0))
    )
    rules = lanelet2.traffic_rules.create(
        lanelet2.traffic_rules.Locations.Germany, lanelet2.traffic_rules.Participants.Vehicle
    )
    graph = lanelet2.routing.RoutingGraph(loaded, rules)
    assert errors == graph.checkValidity() == []
    assert {each.id: sorted(after.id for after in graph.following(each)) for each in loaded.laneletLayer} == ours
    for each in junction[0].lanelets:
        theirs = loaded.laneletLayer[each.id]
        assert (theirs.leftBound[0].x, theirs.leftBound[0].y) == pytest.approx(each.left[0, :2], abs=0.01)
        assert rules.speedLimit(theirs).speedLimit == pytest.approx(each.speed_limit_mps * 3.6, abs=0.1)


def test_a_new_drive_is_located_while_it_is_on_the_map_and_a_like_road_is_not(junction):
    vector_map, _, world_from_map, stranger = junction
    drive, true = reconstruction("new", straight((70.3, 80), (69.8, -15)), painted(LINES), LINES, 5e-5)

    location = locate_passage(drive.passage, vector_map)

    errors_m = np.linalg.norm(world_from_map.apply(location.track.positions) - true.positions, axis=1)
    assert errors_m[location.confidence > 0.5].max() < 0.25
    assert (location.confidence[5:20].min() > 0.8, location.confidence[-1]) == (True, 0)
    assert locate_passage(stranger.passage, vector_map) is None


def test_lines_that_the_model_draws_across_a_side_road_are_cut_and_the_lane_goes_on():
    guessed = [*MAIN, straight((-20, 96.5), (145, 96.5))]
    drive, _ = reconstruction("east", PATHS["east"], painted(LINES), guessed)

    vector_map, _ = build_map([drive])

    right = sorted(line.points[[0, -1], 0].tolist() for line in vector_map.lines if line.points[0, 1] < 0)
    assert len(vector_map.lines) == 4
    assert (right[0][1] + 20, right[1][0] + 20) == pytest.approx((58, 80), abs=2.5)
    lane = sorted(vector_map.lanelets, key=lambda each: each.centre[0, 0])
    assert reaches(vector_map, lane[0], lane[-1])
    assert {each.right_marking for each in lane if 58 < each.centre[:, 0].mean() + 20 < 80} == {"none"}


def test_a_dashed_line_stays_whole_though_a_stain_joins_two_dashes_and_one_has_worn_away():
    dashes = [straight((x, 100), (x + 4, 100)) for x in range(0, 145, 12) if x != 96] + [straight((52, 100), (60, 100))]
    lines = [*MAIN, straight((-20, 96.5), (145, 96.5))]
    drive, _ = reconstruction("east", PATHS["east"], painted([lines[0], lines[2], *dashes]), lines)

    assert sorted(line.marking for line in build_map([drive])[0].lines) == ["dashed", "solid", "solid"]


def test_a_drive_is_not_laid_on_another_road_that_was_built_to_the_same_plan():
    picture, west = painted(MAIN), straight((130, 98.25), (20, 98.25))
    north, south = slice(1200, 1400), slice(400, 600)  # around y = 100 and y = 20
    picture[south] = 0.6 * picture[north] + 0.8 * texture(1)[south]
    bend = [west, arc((20, 58.25), 40, np.pi / 2, 1.5 * np.pi), straight((21, 18.25), (130, 18.25))]
    paths = {"both": np.vstack(bend), "north": straight((30, 98.25), (115, 98.25))}
    paths["south"] = paths["north"] - (0, 80)
    drives = [reconstruction(name, path, picture, ()) for name, path in paths.items()]

    _, locations = build_map([own for own, _ in drives])

    world_from_map = aligned_by([(locations[0].track, drives[0][1])])
    for location, (_, true) in zip(locations, drives, strict=True):
        assert np.abs(world_from_map.apply(location.track.positions) - true.positions).max() < 0.2


def test_a_drive_that_cuts_a_corner_does_not_make_the_oncoming_lane_its_own():
    path = np.vstack([straight((20, 98.25), (89, 98.25)), arc((90, 118.25), 20, -np.pi / 2, 0)])
    drive, _ = reconstruction("left", path, painted(LINES[:3]), MAIN)
    straight_on, _ = reconstruction("east", PATHS["east"], painted(LINES[:3]), MAIN)

    vector_map, _ = build_map([straight_on, drive])

    assert {round(each.centre[0, 1] / 3.5) for each in vector_map.lanelets if each.centre[0, 0] < 60} == {0}


def test_a_lane_that_branches_off_follows_the_one_that_it_leaves():
    widening = np.interp(xs := np.arange(-20.0, 146), (50, 80), (96.5, 93))
    lines = [MAIN[1], np.column_stack([xs, widening]), straight((75, 96.5), (145, 96.5))]
    paths = PATHS["east"], np.column_stack([xs, widening + HALF_M])[30:150]
    drives = [reconstruction("drive", path, painted(lines), lines)[0] for path in paths]

    vector_map, _ = build_map(drives)

    starts = [each for each in vector_map.lanelets if not each.predecessors]
    ends = [each for each in vector_map.lanelets if not each.successors]
    assert (len(starts), sorted(round(each.centre[-1, 1] / 3.5) for each in ends)) == (1, [-1, 0])
    assert all(reaches(vector_map, starts[0], each) for each in ends)


def test_a_drive_that_comes_round_again_closes_its_loop():
    lines = [arc((60, 60), 40 + side, 0, 2 * np.pi) for side in (-HALF_M, HALF_M)]
    drive, true = reconstruction("ring", arc((60, 60), 40, 0, 2.6 * np.pi), painted(lines), lines, 1.5e-4)

    vector_map, [location] = build_map([drive])

    def gap_m(track):
        return np.linalg.norm(track.positions[141] - track.positions[15])

    assert abs(gap_m(drive.passage.motion.track) - gap_m(true)) > 0.4
    assert abs(gap_m(location.track) - gap_m(true)) < 0.1
    assert sum(each.length_m for each in vector_map.lanelets) == pytest.approx(2 * np.pi * 40, rel=0.05)
    assert all(len(each.successors) == 1 for each in vector_map.lanelets)
