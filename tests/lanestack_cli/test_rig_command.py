import json
import math

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from typer.testing import CliRunner

from lanestack_cli.commands.rig import app
from lanestack_cli.rigs.chessboard import View, board_points
from lanestack_cli.rigs.lens_fit import fit_lens
from lanestack_core.errors import InputError
from lanestack_core.lens import Lens
from lanestack_core.rig import load_rig

POINTS = board_points((9, 6))


def rig(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_show_prints_any_calibration_and_writes_it_as_a_rig_file(tmp_path):
    (given := tmp_path / "000001.txt").write_text(
        "P0: 500 0 320 0 0 500 240 0 0 0 1 0\nP2: 700 0 600 4 0 700 170 0 0 0 1 0"
    )
    shown = rig("show", given, "--json", "--out", tmp_path / "rig.yaml")
    first = json.loads(shown)["cameras"][0]
    assert [first[key] for key in ("name", "model", "width", "fx", "cy")] == ["cam2", "pinhole", None, 700, 170]
    assert rig("show", tmp_path / "rig.yaml", "--json") == shown
    assert rig("show", given, "--camera", "cam0").startswith("cam0\n  lens        pinhole")
    with pytest.raises(InputError, match="--overwrite"):
        rig("show", given, "--out", tmp_path / "rig.yaml")
    with pytest.raises(InputError, match="has no camera rear, only cam2, cam0"):
        rig("show", given, "--camera", "rear")


def test_real_chessboard_pictures_calibrate_to_about_a_pixel_and_the_rest_of_the_rig_is_kept(shared, tmp_path):
    (out := tmp_path / "rig.yaml").write_text("cameras: [{mount: {x_m: 2, z_m: 1.3}}, {name: rear}]")
    pictures = shared / "data/calibration/chessboard"
    result = json.loads(rig("calibrate", "lens", pictures, "--rig", out, "--out", out, "--overwrite", "--json"))
    assert result["error_px"] < 1.1
    assert len(result["errors_px"]) >= 17
    assert cv2.imread(result["picture"]).shape[1] == 1280
    front, rear = load_rig(out).cameras
    assert (front.lens.size, front.lens.fx) == ((1280, 720), pytest.approx(1157, rel=0.01))
    assert (front.mount.z_m, rear.name) == (1.3, "rear")


def test_pictures_without_the_board_are_refused_and_nothing_is_written(tmp_path):
    cv2.imwrite(str(tmp_path / "wall.png"), np.full((120, 160), 200, np.uint8))
    with pytest.raises(InputError, match=r"0 of 1 pictures show a whole 10x7 board.*inner corners"):
        rig("calibrate", "lens", tmp_path, "--board", "10x7", "--out", tmp_path / "rig.yaml")
    assert [path.name for path in tmp_path.iterdir()] == ["wall.png"]


def test_a_drive_that_shows_nothing_gives_no_mount(tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), np.full((120, 160, 3), 90, np.uint8))
    with pytest.raises(InputError, match="0 s of usable driving are too few"):
        rig("calibrate", "mount", tmp_path, "--out", tmp_path / "rig.yaml", "--device", "cpu")


def views_through(lens, rng, tilt=0.35):
    views, reach = [], math.atan(lens.width / 2 / lens.fx) * (tilt > 0)
    while len(views) < 14:
        board = Rotation.from_rotvec(rng.normal(0, tilt, 3)).apply(POINTS - POINTS.mean(axis=0))
        rays = Rotation.from_rotvec([*rng.uniform(-reach, reach, 2), 0]).apply(board + np.array([0, 0, lens.fx / 30]))
        corners = lens.project(rays) + rng.normal(0, 0.15, (len(POINTS), 2))
        if ((corners > 0) & (corners < (lens.width, lens.height))).all():
            views.append(View(None, corners))
    return views


@pytest.mark.parametrize(
    "lens",
    [
        Lens(960, 640, 700, 705, 470, 330, "plumb_bob", (-0.25, 0.08, 0.001, 0, 0)),
        Lens(960, 640, 500, 500, 490, 310, "rational_polynomial", (0.2, -0.02, 0, 0, 0, 0.5, -0.03, 0)),
        Lens(960, 640, 310, 315, 495, 330, "equidistant", (-0.04, 0.02, -0.01, 0.002)),
        Lens(960, 640, 800, 800, 470, 315, "equidistant", (0.05, 0, 0, 0)),
    ],
)
def test_each_model_is_recovered_despite_a_bad_picture(lens):
    rng = np.random.default_rng(1)
    views = views_through(lens, rng)
    views[3] = View(None, views[3].corners + rng.normal(0, 3, (len(POINTS), 2)))
    fit = fit_lens(views, POINTS, (960, 640), lens.model)
    assert (len(fit.views), fit.error_px) == (13, pytest.approx(0.21, abs=0.02))
    pixels = np.vstack([view.corners for view in fit.views])
    assert np.abs(fit.lens.project(lens.unproject(pixels)) - pixels).mean() < 2


def test_a_board_that_is_never_tilted_is_refused():
    views = views_through(Lens(960, 640, 700, 700, 480, 320), np.random.default_rng(0), tilt=0)
    with pytest.raises(ValueError, match="tilt it"):
        fit_lens(views, POINTS, (960, 640), "plumb_bob")
