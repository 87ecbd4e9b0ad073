import cmath
import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from drive_sim.actor import Actor
from drive_sim.loop.episode import EpisodeSettings, open_episode
from drive_sim.loop.obstacles import Obstacle, obstacles_near
from drive_sim.loop.sight import Boxes, in_sight
from drive_sim.loop.true_occupancy import Footprints

ADULT = Actor(1, "pedestrian", 20, 0, 0, 0, 0.4, 0.5, 1.75)
SALOON = Actor(2, "car", 16, 0, 0, 0, 4.5, 1.8, 1.45)
VAN = replace(SALOON, height=2.3)


def shows(target, others=(), scenery=()):
    return bool(in_sight(0j, 1.4, Boxes.of([target, *others]), Boxes.of(scenery))[0])


@pytest.mark.parametrize(
    ("target", "other", "expected"),
    [
        (ADULT, SALOON, True),
        (replace(ADULT, height=1.2), SALOON, False),
        (ADULT, VAN, False),
        (replace(ADULT, y=1.2), VAN, True),
        (replace(ADULT, x=10), VAN, True),
        (ADULT, replace(VAN, x=-16), True),
        (ADULT, replace(VAN, z=1.3), True),
        (replace(ADULT, z=2), VAN, True),
    ],
    ids=["over a saloon", "a child", "a van", "its edge", "before it", "behind us", "under it", "uphill"],
)
def test_what_shows_past_a_box(target, other, expected):
    assert shows(target, [other]) == shows(target, scenery=[other]) == expected


def test_sight_agrees_with_marching_along_each_ray():
    rng, found = np.random.default_rng(0), []
    for _ in range(150):
        place = cmath.rect(rng.uniform(8, 14), rng.uniform(-math.pi, math.pi))
        size = rng.uniform((0.5, 0.5, 0.5), (9, 3, 3))
        box = Actor(2, "car", place.real, place.imag, 0, rng.uniform(-3, 3), *size)
        end = place * cmath.rect(rng.uniform(0.5, 3), rng.normal(0, 0.15))
        speck = Actor(1, "pedestrian", end.real, end.imag, rng.uniform(0, 2), 0, 1e-6, 1e-6, 1e-6)
        shares = np.linspace(0, 1, 20_000)
        local = (shares * end - place) * cmath.rect(1, -box.yaw)
        inside = (abs(local.real) < box.length / 2) & (abs(local.imag) < box.width / 2)
        found.append(not (inside & (1.4 + shares * (speck.z - 1.4) < box.height)).any())
        assert shows(speck, [box]) == found[-1]
    assert 30 < sum(found) < 120


def cell(grid, x, y):
    column, row = ((np.array([x, y]) - grid.origin_m) // grid.resolution_m).astype(int)
    return grid.cells[row, column]


def test_the_grid_has_heights_above_the_ground_and_the_thinnest_pole():
    house = Obstacle(1, "car", 100, 30, 46, 0, 10, 6, 10, ground_z=50)
    pole = Obstacle(2, "car", 90.1, 50.1, 50, 0, 0.05, 0.05, 25, round=True, ground_z=50)
    grid = Footprints([house, pole]).grid(100, 0, math.pi / 2)

    assert (cell(grid, 30, 4.5), cell(grid, 30, 6), cell(grid, 34, 0), cell(grid, 50.1, 9.9)) == (60, 0, 0, 100)
    assert not Footprints([]).grid(0, 0, 0).cells.any()


def test_a_blind_junction_as_the_planner_gets_it():
    with open_episode(EpisodeSettings(suite="occluded-crossing/blind-corner", seed=3)) as episode:
        episode.run(SimpleNamespace(command=lambda *_: None, look=lambda: episode.time_s < 1.5))
        scene, car = episode.true_scene(), episode.car
        near = [actor.id for actor in episode.traffic.actors if math.hypot(actor.x - car.x, actor.y - car.y) < 80]
        every = list(episode.world.lanelets())
        corner = max(obstacles_near(episode.world, 55, 15, 5, with_scenery=True), key=lambda solid: solid.width)

    assert near
    assert not set(near) & {user.id for user in scene.objects}
    local = complex(corner.x - car.x, corner.y - car.y) * cmath.rect(1, -car.yaw)
    assert cell(scene.occupancy, local.real, local.imag) >= 25 > cell(scene.occupancy, 10, 0) == 0

    lanes = {lane.id: lane for lane in scene.lanes}
    for lanelet in every:
        if lanelet.kind == "road" and np.hypot(*(lanelet.centre[:, :2] - (car.x, car.y)).T).min() < 80:
            lane = lanes[lanelet.id]
            steps_m = np.hypot(*np.diff(lane.centre, axis=0).T)
            assert (lane.successors, lane.control) == (lanelet.successors, lanelet.control)
            assert steps_m.sum() == pytest.approx(lanelet.length_m, rel=0.01)
            assert 0.5 < steps_m.min() <= steps_m.max() < 2.001
    assert np.hypot(*lanes[scene.route[0]].centre.T).min() < 1.2
    assert "yield" in [lanes[id].control for id in scene.route if id in lanes]
    assert set(scene.route) - set(lanes)
