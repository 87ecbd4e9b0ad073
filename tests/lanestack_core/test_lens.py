import cv2
import numpy as np
import pytest

from lanestack_core.lens import Lens

DISTORTIONS = [
    ("plumb_bob", ()),
    ("plumb_bob", (-0.28, 0.07, 0.002, -0.001)),
    ("plumb_bob", (-0.37, 0.2, 0.0014, 0.0006, -0.068)),
    ("plumb_bob", (0.12, -0.05, -0.004, 0.003, 0.01)),
    ("rational_polynomial", (0.6, -0.1, 0.001, -0.002, 0.01, 0.95, 0.05, -0.01)),
    ("equidistant", (0.0, 0.0, 0.0, 0.0)),
    ("equidistant", (-0.04, 0.02, -0.026, 0.008)),
]


def lens_and_rays(model, distortion):
    random = np.random.default_rng(0)
    angle = random.uniform(0, 1.4 if model == "equidistant" else 0.72, 500)
    around = random.uniform(-np.pi, np.pi, 500)
    rays = np.column_stack([np.sin(angle) * np.cos(around), np.sin(angle) * np.sin(around), np.cos(angle)])
    return Lens(1280, 960, 810.0, 790.0, 650.5, 470.2, model, distortion), rays * random.uniform(1, 50, (500, 1))


@pytest.mark.parametrize(("model", "distortion"), DISTORTIONS)
def test_projection_agrees_with_opencv(model, distortion):
    lens, rays = lens_and_rays(model, distortion)
    matrix = np.array([[lens.fx, 0, lens.cx], [0, lens.fy, lens.cy], [0, 0, 1]])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected, _ = project(rays[:, None], np.zeros(3), np.zeros(3), matrix, np.array(distortion or [0.0] * 4))
    np.testing.assert_allclose(lens.project(rays), expected.reshape(-1, 2), atol=1e-6)


@pytest.mark.parametrize(("model", "distortion"), DISTORTIONS)
def test_unprojection_undoes_projection(model, distortion):
    lens, rays = lens_and_rays(model, distortion)
    np.testing.assert_allclose(lens.unproject(lens.project(rays)), rays / rays[:, 2:], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(("model", "distortion"), DISTORTIONS)
def test_the_axis_meets_the_principal_point_and_nothing_behind_is_seen(model, distortion):
    lens, _ = lens_and_rays(model, distortion)
    np.testing.assert_allclose(lens.project(np.array([0.0, 0, 2])), (lens.cx, lens.cy))
    np.testing.assert_allclose(lens.unproject(np.array([lens.cx, lens.cy])), (0, 0, 1))
    assert np.isnan(lens.project(np.array([[0.1, 0.1, -1], [1, 0, 0]]))).all()


def test_a_ray_beyond_the_fold_does_not_come_back_into_the_picture():
    lens = Lens(1280, 960, 800, 800, 640, 480, "plumb_bob", (-0.3,))
    assert np.isnan(lens.project(np.array([1.7, 0, 1]))).all()
    assert np.isnan(lens.unproject(np.array([1270.0, 950]))[:2]).all()


def test_the_field_of_view_spans_the_outer_edges_of_the_pixels():
    edge = Lens.from_field_of_view(640, 480, 1.2).unproject(np.array([639.5, 239.5]))
    np.testing.assert_allclose(edge, (np.tan(0.6), 0, 1))


def test_a_rational_lens_goes_on_beyond_a_pole_that_a_zero_cancels():
    plain = Lens(1280, 960, 700, 700, 640, 480, "rational_polynomial", (0.1, 0, 0, 0, 0, 0.4, 0, 0))
    (_, k1, k2), (_, k4, k5) = np.convolve([1, 0.1], [1, -4]), np.convolve([1, 0.4], [1, -4.0002])
    fitted = Lens(1280, 960, 700, 700, 640, 480, "rational_polynomial", (k1, k2, 0, 0, 0, k4, k5, 0))
    pixels = np.array([[1200.0, 900], [700, 500]])
    assert fitted.project(plain.unproject(pixels)) == pytest.approx(pixels, abs=0.1)
    assert fitted.unproject(pixels) == pytest.approx(plain.unproject(pixels), abs=1e-3)
