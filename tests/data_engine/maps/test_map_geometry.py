import numpy as np
import pytest

from data_engine.archive import save_archive
from data_engine.mapping.spine import Spine
from data_engine.mapping.surface import Surface
from data_engine.mapping.tracing import Votes
from data_engine.mapping.vector_map import MapLine, VectorMap
from data_engine.odometry.pose_track import PoseTrack
from lanestack_cli.autolabel.scores import label_errors_m, score_lines
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet
from lanestack_core.pose import Pose

SEEDS = pytest.mark.parametrize("seed", range(4))


def winding(rng, length_m=80):
    along = np.arange(0.0, length_m)
    places = np.exp(1j * (rng.uniform(-3, 3) + 0.4 * np.sin(along / rng.uniform(15, 40)))).cumsum()
    return np.column_stack([places.real, places.imag]) + rng.uniform(-5000, 5000, 2)


@SEEDS
def test_stations_and_offsets_lead_back_to_their_places(seed):
    rng = np.random.default_rng(seed)
    spine = Spine.through(winding(rng))
    wanted = rng.uniform(-5, 85, 200), rng.uniform(-10, 10, 200)
    np.testing.assert_allclose(spine.locate(spine.places(*wanted)), wanted, atol=0.04)


@SEEDS
def test_a_surface_follows_a_cambered_hill_past_wrong_points_and_rays_land_on_it(seed):
    rng = np.random.default_rng(seed)
    path, slopes = winding(rng, 50), rng.uniform(-0.06, 0.06, 2)
    places = path[rng.integers(50, size=1500)] + rng.uniform(-4, 4, (1500, 2))
    true = (places - path[0]) @ slopes + np.square(places - path[25]).sum(axis=1) / 3000
    heights = true + rng.normal(0, 0.01, 1500) + 0.25 * (rng.random(1500) < 0.1)

    surface = Surface.fit(path, np.column_stack([places, heights]), np.full(1500, 0.015))

    assert np.abs(surface.height(places) - true).mean() < 0.005
    assert np.isnan(surface.height(path[0] + np.array([[500, 0], [np.nan, 0]]))).all()
    origin, aims = surface.lift(path[10]) + np.array([0, 0, 1.4]), surface.lift(path[13:25])
    np.testing.assert_allclose(surface.cast(origin, aims - origin), aims, atol=0.02)
    assert np.isnan(surface.cast(origin, np.array([[1.0, 0, 0.5]]))).all()


@SEEDS
def test_a_bent_track_passes_through_its_anchors_and_keeps_its_fine_motion(seed):
    rng = np.random.default_rng(seed)
    poses = [Pose.from_euler(index, *rng.normal(0, 0.02, 5)) for index in range(41)]
    track = PoseTrack.of(1_700_000_000 * 10**9 + np.arange(41) * 10**7, poses)
    moved = track.transformed(Pose.from_euler(*rng.uniform(-1, 1, 6)))

    bent = track.bent_through(moved[::10])

    np.testing.assert_allclose(bent.positions, moved.positions, atol=1e-9)
    assert (bent.rotations * moved.rotations.inv()).magnitude().max() < 1e-9


@SEEDS
def test_noisy_sightings_become_one_curve_a_line_across_a_gap_and_strays_none(seed):
    rng = np.random.default_rng(seed)
    votes = Votes(Spine.through(winding(rng)), 10)
    for start_m in np.arange(-10.0, 80, 2):
        stations_m = start_m + np.arange(12)
        votes.add(stations_m, np.full(12, 1.8 + rng.normal(0, 0.08)), np.full(12, 0.2))
        if not 22 < start_m < 42:
            votes.add(stations_m, np.full(12, -1.7 + rng.normal(0, 0.08)), np.full(12, 0.2))
    votes.add(np.arange(10.0, 22), np.full(12, 6.0), np.full(12, 0.2))
    votes.add(np.arange(10.0, 50), np.full(40, 2.7), np.full(40, 0.3))

    left, right = votes.curves()

    assert len(left.offsets_m) == len(right.offsets_m) > 75
    assert max(np.abs(left.offsets_m - 1.8).mean(), np.abs(right.offsets_m + 1.7).mean()) < 0.06
    assert not right.support[37]


def test_scores_count_a_missing_line_and_a_false_one_and_forgive_only_a_rigid_motion():
    along = np.arange(0.0, 100)
    true = [np.column_stack([along, offset + 10 * np.sin(along / 30), 0 * along]) for offset in (0, 3.5, 7, 10.5)]
    world_from_map, wanted = Pose.from_euler(3, 2, 1, yaw=0.4), np.vstack(true)
    ours, guess = [world_from_map.inverse().apply(line) for line in true], Pose.from_euler(y=0.2) @ world_from_map

    missing = score_lines(ours[:3], true, wanted, guess)
    false = score_lines([*ours, ours[0] + np.array([0, 0, 2])], true, wanted, guess)

    assert (missing.error_m, missing.coverage) == (pytest.approx(0, abs=0.02), 0.75)
    assert (false.error_m, false.coverage) == (pytest.approx(0.4, abs=0.02), 1)
    assert score_lines([], true, wanted, guess).coverage == 0


def test_a_label_is_as_wrong_as_the_car_is_placed_across_the_road():
    line = np.column_stack([np.arange(60.0), np.zeros((60, 2))])
    true = PoseTrack.of([0, 1], [Pose.from_euler(0), Pose.from_euler(58)])
    errors_m = label_errors_m([line], [line], true.transformed(Pose.from_euler(1, 0.2)), true)
    np.testing.assert_allclose(errors_m, [0.2, np.nan], atol=0.005)


@pytest.fixture
def small_map():
    left = np.column_stack([np.arange(9.0), np.ones(9), np.zeros(9)])
    lanelet = Lanelet(4, left, left - (0, 3, 0), successors=(5,), left_marking="dashed")
    surface = Surface.fit(left[:, :2], left, np.ones(9))
    return VectorMap((MapLine(1, left, np.ones(9), "dashed"),), (lanelet,), surface, ("a",))


def test_a_map_comes_back_from_its_file(small_map, tmp_path):
    small_map.save(tmp_path / "map.npz")
    loaded = VectorMap.load(tmp_path)

    assert (loaded.drives, loaded.lanelet(4).successors, loaded.lines[0].marking) == (("a",), (5,), "dashed")
    np.testing.assert_array_equal(loaded.lanelet(4).right, small_map.lanelet(4).right)
    assert [len(loaded.lanelets_near(x, 0, 5)) for x in (12, 14)] == [1, 0]


def test_damaged_newer_and_foreign_files_are_refused_in_one_line(small_map, tmp_path):
    path, rng = tmp_path / "map.npz", np.random.default_rng(0)
    for value, version, cause in ((small_map, 99, "has format 99"), (small_map.surface, 1, "is not a map")):
        save_archive(path, value, version)
        with pytest.raises(InputError, match=cause):
            VectorMap.load(path)
    small_map.save(path)
    whole, refused = path.read_bytes(), 0
    for at in rng.integers(len(whole), size=150).tolist():
        path.write_bytes(whole[:at] + (rng.bytes(4) + whole[at + 4 :]) * (at % 3 > 0))
        try:
            np.testing.assert_array_equal(VectorMap.load(path).lines[0].points, small_map.lines[0].points)
        except InputError:
            refused += 1
    assert refused > 100
