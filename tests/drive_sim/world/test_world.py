"""Properties of built worlds: a few are built once, and each test looks at them all."""

import json
import pickle
import shutil
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

from drive_sim.maps import MapSpec, generate, load
from drive_sim.world import Look, World, build_world
from drive_sim.world.cover import Cover
from drive_sim.world.edges import edges
from drive_sim.world.things import HEADROOM_M
from drive_sim.world.tile import LAMP_COLOURS, REACH_M, TILE_M, Material, Semantic
from lanestack_core import polyline
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet, Signal

SHORT = {"length_m": 20, "lead_in_m": 60, "feature_spacing_m": 60, "max_slope": 0.1}
SPECS = {
    "town": MapSpec(road="urban", features=["crossroads", "roundabout"], controls=["signal"], turns=["left"], **SHORT),
    "country": MapSpec(features=["t_junction", "fork"], controls=["stop"], lanes=1, speed_limit_mps=17, **SHORT),
    "highway": MapSpec(road="highway", max_slope=0.1, two_way=True, lanes=2),
}


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    return {name: build_world(generate(spec, 1), tmp_path_factory.mktemp(name), 1) for name, spec in SPECS.items()}


@pytest.fixture(scope="module", params=[*SPECS, "karlsruhe"])
def world(request, tmp_path_factory):
    if request.param in SPECS:
        return request.getfixturevalue("worlds")[request.param]
    lanelets = load(request.getfixturevalue("shared") / "data/maps/mapping_example.osm")
    western_streets = [lanelet for lanelet in lanelets if lanelet.centre[0, 0] < -300]
    return build_world(western_streets, tmp_path_factory.mktemp("real"), 0)


def straight_lane(length_m=100.0, x=0.0):
    left = np.array([[x, 1.75, 0], [x + length_m, 1.75, 0]])
    return Lanelet(1, left, left - [0, 3.5, 0], left_marking="solid", right_marking="dashed")


def all_tiles(world):
    return {tile for i, j in world.tile_keys() for tile in world.tiles_near(i * TILE_M, j * TILE_M, 0)}


def everything(world, kind, position):
    """All primitives of a kind, and their positions in the world's frame."""
    tiles = all_tiles(world)
    positions = np.concatenate([getattr(tile, kind)[position] + tile.origin for tile in tiles])
    return np.concatenate([getattr(tile, kind) for tile in tiles]), positions


def lane_points(world, kinds=("road",)):
    """Points all over the lanes, every 0.5 m along them."""
    points = []
    for lanelet in (lanelet for lanelet in world.lanelets() if lanelet.kind in kinds):
        stations = np.arange(0.2, lanelet.length_m - 0.2, 0.5)
        left, right = (
            np.column_stack([np.interp(stations, lanelet.stations, axis) for axis in border.T])
            for border in (lanelet.left, lanelet.right)
        )
        wide = np.linalg.norm(left - right, axis=1) > 2
        points += [(left + (right - left) * share)[wide] for share in (0.12, 0.3, 0.5, 0.7, 0.88)]
    return np.vstack(points)


def classes_in_lanes(world):
    points = lane_points(world, ("road", "cycle", "crossing"))
    points = points[points[:, 0].argsort()]
    found = set()
    for solid, centre in zip(*everything(world, "solids", "centre"), strict=True):
        near = points[slice(*points[:, 0].searchsorted([centre[0] - 20, centre[0] + 20]))] - centre
        local = (near[:, 0] + 1j * near[:, 1]) * np.exp(-1j * solid["yaw"])
        length, width, height = solid["size"] / 2
        if ((abs(local.real) < length) & (abs(local.imag) < width) & (-near[:, 2] - height < HEADROOM_M)).any():
            found.add(Semantic(solid["semantic"]))
    return found


def test_the_ground_in_a_lane_is_road_at_the_lanes_height(world):
    points = lane_points(world)
    heights, classes = world.surface(points[:, :2])
    assert (classes == Semantic.ROAD).all()
    assert abs(heights - points[:, 2]).max() < 0.01
    assert world.ground(points[:9, :2])[1].all()


def test_nothing_stands_in_a_lane(world):
    assert classes_in_lanes(world) == set()


def test_terrain_lies_all_round_and_meets_the_road_without_a_step(world):
    dice = np.random.default_rng(0)
    starts = dice.choice(lane_points(world), 60)[:, :2]
    rays = np.exp(2j * np.pi * dice.random((60, 1))) * np.arange(0, 60, 0.1)
    points = starts[:, None] + np.stack([rays.real, rays.imag], axis=2)
    heights, on_road = world.ground(points)
    assert abs(np.diff(heights.reshape(60, -1))).max() < 0.3
    assert on_road[::600].all()
    assert not on_road.all()
    assert np.isnan(world.ground([[0, 1e5]])[0]).all()


def test_primitives_have_a_class_and_stay_near_their_tile(world):
    for tile in all_tiles(world):
        reach = np.hypot(*tile.solids["size"].T[:2])[:, None] / 2
        corners = [tile.triangles["corners"], tile.strips["ends"], tile.lamps["centre"]]
        corners += [tile.solids["centre"] + reach, tile.solids["centre"] - reach]
        for points in corners:
            assert np.isfinite(points).all()
            assert abs(points[..., :2] - TILE_M / 2).max(initial=0) <= TILE_M / 2 + REACH_M
        for primitives in (tile.triangles, tile.strips, tile.solids):
            assert all(map(Semantic, set(primitives["semantic"].tolist())))


def test_paint_lies_on_the_ground(world):
    _, ends = everything(world, "strips", "ends")
    middles = ends.mean(axis=1)
    assert np.quantile(abs(world.ground(middles[:, :2])[0] - middles[:, 2]), 0.99) < 0.02


def test_things_stand_on_the_ground(world):
    for tile in all_tiles(world):
        for thing in np.unique(tile.solids["thing"]):
            parts = tile.solids[tile.solids["thing"] == thing]
            if {Semantic.SIGNAL, Semantic.BARRIER}.isdisjoint(parts["semantic"]):
                feet = parts["centre"] + tile.origin - parts["size"] * [0, 0, 0.5]
                foot = feet[feet[:, 2].argmin()]
                assert foot[2] < world.ground(foot[:2])[0][0] + 0.1


def test_routes_follow_on(world):
    for seed in range(3):
        route = [world.lanelet(id) for id in world.route(seed, 250)]
        assert sum(lanelet.length_m for lanelet in route) >= 250 > sum(lanelet.length_m for lanelet in route[:-1])
        assert all(after.id in before.successors for before, after in pairwise(route))


def test_the_longest_route_follows_the_main_road_from_its_start(worlds):
    world = worlds["town"]
    for seed in range(5):
        route = [world.lanelet(id) for id in world.route(seed, 1e6)]
        assert route[0].centre[0, 0] == 0
        assert next(lanelet.turn for lanelet in route if lanelet.turn != "none") == "left"
        assert not route[-1].successors
        assert route[-1].centre[-1, 0] > 150


def test_what_is_near_is_found(world):
    lanelets, (_, centres) = list(world.lanelets()), everything(world, "solids", "centre")
    dice = np.random.default_rng(1)
    for x, y, _ in dice.choice(lane_points(world), 10) + dice.normal(0, 10, (10, 3)):
        ids = [lanelet.id for lanelet in world.lanelets_near(x, y, 30)]
        assert ids == sorted(set(ids))
        assert {near.id for near in lanelets if np.hypot(*(near.left[:, :2] - [x, y]).T).min() < 30} <= set(ids)
        found = {tuple(centre) for centre in world.solids_near(x, y, 30)["centre"]}
        assert {tuple(centre) for centre in centres if np.hypot(*centre[:2] - [x, y]) < 30} <= found


def test_the_stored_graph_is_the_one_given(worlds):
    world = pickle.loads(pickle.dumps(worlds["town"]))
    for given in generate(SPECS["town"], 1):
        np.testing.assert_equal(vars(replace(world.lanelet(given.id))), vars(replace(given)))


def test_each_line_is_painted_once(worlds):
    world = worlds["highway"]
    strips, ends = everything(world, "strips", "ends")
    painted_m = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1)
    dashed = strips["dash"] < strips["period"]
    assert (painted_m[dashed].sum(), painted_m[~dashed].sum()) == pytest.approx((2 * 400, 4 * 400), rel=0.01)


def test_each_signalled_lane_has_lamps_that_face_it(worlds):
    world = worlds["town"]
    lamps, centres = everything(world, "lamps", "centre")
    signalled = [lanelet for lanelet in world.lanelets() if lanelet.signal and lanelet.kind == "road"]
    assert len(signalled) >= 3
    for lanelet in signalled:
        own = lamps["lanelet"] == lanelet.id
        assert {LAMP_COLOURS[shows] for shows in lamps[own]["shows"]} == {"red", "amber", "green"}
        assert {Signal(*timing) for timing in lamps[own]["timing"]} == {lanelet.signal}
        assert (np.cos(lamps[own]["yaw"] - np.angle(np.diff(lanelet.centre[-2:, :2] @ [1, 1j]))) < -0.99).all()
        assert (abs(polyline.locate(lanelet.centre[:, :2], centres[own, :2])[0] - lanelet.length_m) < 5).all()


def test_every_static_class_appears(worlds):
    kinds = (("triangles", "corners"), ("strips", "ends"), ("solids", "centre"))
    found = {name for world in worlds.values() for kind in kinds for name in everything(world, *kind)[0]["semantic"]}
    assert found == {name for name in Semantic if Semantic.NOTHING < name <= Semantic.UNKNOWN}
    assert Material.STOP_SIGN in everything(worlds["country"], "solids", "centre")[0]["material"]


def test_a_lane_does_not_take_itself_for_a_neighbour_at_a_tiles_edge(worlds):
    world = worlds["highway"]
    outer_lanes = [lanelet for lanelet in world.lanelets() if lanelet.right_neighbour is None]
    assert all(np.isinf(edges(lanelet, Cover(world))[1].least_room_m).all() for lanelet in outer_lanes)


def test_obstacles_lie_in_lanes_when_asked_for(tmp_path):
    world = build_world([straight_lane()], tmp_path, Look(obstacles_in_lanes_per_km=100))
    assert classes_in_lanes(world) == {Semantic.UNKNOWN}


def test_a_look_repeats_and_another_differs(tmp_path):
    def content(name, look):
        build_world([straight_lane(30)], tmp_path / name, look)
        return [path.read_bytes() for path in sorted((tmp_path / name).glob("tiles/*"))]

    assert content("first", 1) == content("again", 1) != content("other", 2)


def test_positions_are_exact_far_from_the_origin(tmp_path):
    world = build_world([straight_lane(30, x=500_000.001)], tmp_path, Look(clutter=0))
    _, ends = everything(world, "strips", "ends")
    assert ends[..., 0].min() == pytest.approx(500_000.001, abs=1e-5)


def test_a_folder_that_is_not_a_whole_world_of_this_format_is_refused(worlds, tmp_path):
    with pytest.raises(InputError, match="is not a world"):
        World(tmp_path)
    folder = shutil.copytree(worlds["highway"].folder, tmp_path / "a copy?#")
    with pytest.raises(InputError, match="already holds"):
        build_world([straight_lane()], folder)
    assert World(folder).lanelet(1).id == 1
    for name in ("tiles/0_0.tile", "lanes.sqlite"):
        (folder / name).write_bytes((folder / name).read_bytes()[:1000])
    with pytest.raises(InputError, match=r"0_0\.tile: is damaged"):
        World(folder).tiles_near(0, 0, 1)
    with pytest.raises(InputError, match=r"lanes\.sqlite: is damaged"):
        World(folder).lanelet(1)
    (folder / "world.json").write_text(json.dumps({"format_version": 2}))
    with pytest.raises(InputError, match="has format 2, and this lanestack reads 1"):
        World(folder)
