import math

import numpy as np
import pytest

from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.virtual_camera import VirtualCamera


def random_camera(rng):
    width, height = rng.integers(400, 3000), rng.integers(300, 1500)
    focal = width * rng.uniform(0.4, 1.5)
    model, distortion = [("plumb_bob", ()), ("plumb_bob", (-0.2, 0.04, 0, 0, 0)), ("equidistant", (0.02, 0, 0, 0))][
        rng.integers(3)
    ]
    lens = Lens(int(width), int(height), focal, focal, width / 2, height / 2, model, distortion)
    return Camera("front", lens, mount(1, 0, 1.5, rng.uniform(-0.05, 0.05), rng.uniform(0, 0.1), rng.uniform(-3, 3)))


@pytest.mark.parametrize("seed", range(25))
def test_the_horizon_is_level_and_on_its_row(seed):
    camera = random_camera(np.random.default_rng(seed))
    view = VirtualCamera.of(camera, 800, 320, 48)

    rays = camera.rays(view.to_source(np.array([[200.0, 48], [400, 48], [600, 48]])))

    assert np.abs(rays[:, 2] / np.linalg.norm(rays, axis=1)).max() < math.radians(0.4)


@pytest.mark.parametrize("seed", range(25))
def test_the_road_fills_the_view(seed):
    camera = random_camera(np.random.default_rng(seed))
    view = VirtualCamera.of(camera, 800, 320, 48)

    x, y = np.moveaxis((view.sample_points[48:] + 0.5) * view.binning, -1, 0)

    assert np.mean((x >= 0) & (x <= camera.lens.width) & (y >= 0) & (y <= camera.lens.height)) > 0.85


def test_an_upside_down_camera_is_turned_upright():
    view = VirtualCamera.of(Camera("front", Lens(800, 600, 600, 600, 400, 300), mount(0, 0, 1, math.pi)), 800, 320, 48)

    assert view.to_source(np.array([100.0, 300])).round(-2).tolist() == [700, 0]


@pytest.mark.parametrize("pitch", [-1.2, math.pi / 2])
def test_a_camera_that_sees_no_horizon_still_gives_a_view(pitch):
    camera = Camera("front", Lens(800, 600, 600, 600, 400, 300), mount(0, 0, 1, pitch=pitch))

    assert np.isfinite(VirtualCamera.of(camera, 800, 320, 48).sample_points).all()


@pytest.mark.parametrize("seed", range(8))
def test_nothing_is_sampled_above_the_first_source_row(seed):
    view = VirtualCamera.of(random_camera(np.random.default_rng(seed)), 800, 320, 48)

    highest = np.floor(view.sample_points[..., 1]).min() * view.binning - 1  # demosaicing reads one row more

    assert view.first_source_row % 2 == 0
    assert max(highest, 0) - 20 <= view.first_source_row <= max(highest, 0)
