import csv
import json
import random
import re

import cv2
import numpy as np
import pytest

from lanestack_core.calibration import Calibration
from lanestack_core.calibration_files import read_rig
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens

LENS = Lens(640, 480, 510.5, 512.25, 322.5, 238.75, "plumb_bob", (-0.25, 0.07, 0.001, -2e-05, 0.01))
RECTIFIED = Lens(640, 480, 450, 451, 318, 241)
K, P = [510.5, 0, 322.5, 0, 512.25, 238.75, 0, 0, 1], [450, 0, 318, 0, 0, 451, 241, 0, 0, 0, 1, 0]
D = list(LENS.distortion)


def spaced(numbers):
    return " ".join(map(str, numbers))


def opencv_storage(suffix):
    storage = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    storage.write("image_width", 640)
    storage.write("image_height", 480)
    storage.write("cameraMatrix", np.reshape(K, (3, 3)))
    storage.write("distCoeffs", np.array([D]))
    return storage.releaseAndGetString()


ROS = f"""image_width: 640
image_height: 480
camera_name: narrow_stereo/left
camera_matrix:
  rows: 3
  cols: 3
  data: {K}
distortion_model: plumb_bob
distortion_coefficients: {{rows: 1, cols: 5, data: {D}}}
projection_matrix: {{rows: 3, cols: 4, data: {P}}}
"""
OST = f"""# oST version 5.0 parameters

[image]

width
640

height
480

[narrow_stereo/left]

camera matrix
{spaced(K[:3])}
{spaced(K[3:6])}
{spaced(K[6:])}

distortion
{spaced(D)}

projection
{spaced(P)}
"""
KALIBR = f"""cam0:
  camera_model: pinhole
  intrinsics: [510.5, 512.25, 322.5, 238.75]
  distortion_model: radtan
  distortion_coeffs: {D}
  resolution: [640, 480]
  rostopic: /left/image_raw
"""
KITTI = f"S_02: 640 480\nK_02: {spaced(K)}\nD_02: {spaced(D)}\nS_rect_02: 600 400\nP_rect_02: {spaced(P)}\n"
MESSAGE = {"height": 480, "width": 640, "distortion_model": "plumb_bob", "D": D, "K": K, "P": P, "binning_x": 0}
SAMPLES = {
    "ros": ROS,
    "ost": OST,
    "kalibr": KALIBR,
    "kitti": KITTI,
    "json": json.dumps(MESSAGE, indent="\t"),
    "echo": "".join(f"{key.lower()}: {value}\n" for key, value in MESSAGE.items()) + "---\n",
    "orb-slam": "%YAML:1.0\nCamera.type: PinHole\n"
    + "".join(f"Camera.{key}: {getattr(LENS, key)}\n" for key in ("fx", "fy", "cx", "cy", "width", "height"))
    + "".join(f"Camera.{key}: {value}\n" for key, value in zip(("k1", "k2", "p1", "p2", "k3"), D, strict=True)),
    "echo of several": ("header: {}\n" + "".join(f"{key}: {value}\n" for key, value in MESSAGE.items()) + "---\n") * 3,
    "vins": "model_type: PINHOLE\nimage_width: 640\nimage_height: 480\ndistortion_parameters:\n"
    + "".join(f"  {key}: {value}\n" for key, value in zip(("k1", "k2", "p1", "p2", "k3"), D, strict=True))
    + "projection_parameters: {fx: 510.5, fy: 512.25, cx: 322.5, cy: 238.75}\n",
    "euroc": KALIBR.replace("cam0:", "").replace("  rostopic", "#").replace("radtan", "radial-tangential"),
    "rig": f"cameras:\n- lens: {json.dumps(vars(LENS))}\n",
    **{f"opencv{suffix}": opencv_storage(suffix) for suffix in (".yml", ".xml", ".json")},
}
EDITS = {
    "as it is": str.encode,
    "notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "stray space": lambda text: ("\n" + text.replace("\n", "  \n") + "\n\n").encode(),
    "old mac": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace(": ", ":\t").replace("\n  ", "\n\t").encode(),
    "one tab": lambda text: re.sub(r"\n +(cols|resolution|k2)", r"\n\t\1", text, count=1).encode(),
    "web page": lambda text: text.replace(": ", ":\xa0").encode(),
    "no space": lambda text: re.sub(r"(?m)^( *[\w.]+:) (?=[\d\[])", r"\1", text).encode(),
    "pasted minus": lambda text: text.replace("-0.25", "\u22120.25").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "calibration").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_rig(tmp_path / "calibration")

    return read


def test_real_files_give_their_known_values(shared):
    folder = shared / "data/calibration"
    rows = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    assert len(rows) >= 10
    for row in rows:
        lens = read_rig(folder / row["file"])[0].front.lens
        assert (lens.model if lens.distortion else "pinhole") == row["model"], row["file"]
        for key in ("width", "height", "fx", "fy", "cx", "cy"):
            assert getattr(lens, key) == (float(row[key]) if row[key] else None), row["file"]


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("form", SAMPLES)
def test_every_form_gives_the_same_lens_however_it_was_saved(read, form, edit):
    rig, notes = read(EDITS[edit](SAMPLES[form]))
    assert (rig.front.lens.lens(), notes) == (LENS, [])


@pytest.mark.parametrize("form", ["ros", "ost", "kalibr", "kitti", "rig"])
def test_a_comment_in_a_windows_code_page_does_no_harm(read, form):
    assert read(("# 65° lens\n" + SAMPLES[form]).encode("cp1252"))[0].front.lens.lens() == LENS


def test_a_stereo_ost_file_has_both_cameras(read):
    rig, _ = read(OST + OST.replace("left", "right").replace("510.5", "520"))
    assert {each.name: each.lens.fx for each in rig.cameras} == {
        "narrow_stereo_left": 510.5,
        "narrow_stereo_right": 520,
    }


@pytest.mark.parametrize(
    ("named", "given", "model", "kept"),
    [
        ("plumb_bob", [0.1, 0.2, 0, 0], "plumb_bob", 5),
        ("plumb_bob", [0.1, 0.2, 0, 0, 0, 0.3, 0, 0], "rational_polynomial", 8),
        ("rational_polynomial", [0.1] * 8 + [0] * 6, "rational_polynomial", 8),
        ("Kannala Brandt4", [0.1, 0.2, 0, 0, 0], "equidistant", 4),
        ("", [0.1, 0.2, 0, 0], "equidistant", 4),
        ("plumb_bob", [], "plumb_bob", 0),
    ],
)
def test_coefficients_are_fitted_to_their_model(read, named, given, model, kept):
    lens = read(f"K: {K}\nD: {given}\ndistortion_model: {named}")[0].front.lens
    assert (lens.model, lens.distortion) == (model, (*given, 0)[:kept])


def test_another_tools_keys_are_named_and_ignored(read):
    rig, [note] = read(ROS + "exposure: 5\n")
    assert rig.front.lens.lens() == LENS
    assert note.endswith("unknown keys are ignored: exposure")


def test_a_vins_fisheye_counts_its_coefficients_from_two(read):
    numbers = "k2: 0.1, k3: 0.2, k4: 0.3, k5: 0.4, mu: 280, mv: 281, u0: 320, v0: 240"
    rig, _ = read(f"model_type: KANNALA_BRANDT\nprojection_parameters: {{{numbers}}}")
    assert rig.front.lens.lens() == Lens(640, 480, 280, 281, 320, 240, "equidistant", (0.1, 0.2, 0.3, 0.4))


def test_a_file_that_ends_before_its_coefficients_is_remarked_on(read):
    rig, (note,) = read(OST.partition("distortion")[0])
    assert not rig.front.lens.distortion
    assert "has no distortion_coefficients" in note


def test_a_leading_zero_is_not_octal(read):
    assert read("cameras: [{mount: {x_m: 1, z_m: 1, yaw_deg: 045}}]")[0].front.mount.yaw_deg == 45


def lens_for(tmp_path, text, width, height, topic="", published=None):
    (tmp_path / "file").write_text(text)
    calibration = Calibration("clip", str(tmp_path / "file"))
    calibration.image_topic, calibration.published_lens = topic, published
    return calibration.camera(Frame(0, np.zeros((height, width, 3), np.uint8))).lens


def test_the_lens_is_chosen_by_the_images_size_and_topic(tmp_path):
    assert lens_for(tmp_path, KITTI, 640, 480) == LENS
    assert lens_for(tmp_path, KITTI, 600, 400) == Lens(600, 400, 450, 451, 318, 241)
    assert lens_for(tmp_path, ROS, 640, 480, "/correct/image_raw") == LENS
    assert lens_for(tmp_path, ROS, 640, 480, "/left/image_rect_color") == RECTIFIED
    assert lens_for(tmp_path, ROS, 640, 480, "/camera/front/frame", published=RECTIFIED) == RECTIFIED
    pair = KALIBR + KALIBR.replace("cam0", "cam1").replace("left", "right").replace("510.5", "520")
    assert lens_for(tmp_path, pair, 640, 480, "/right/image_raw/compressed").fx == 520
    with pytest.raises(InputError, match="for 640×480 or 600×400, but the images are 320×240"):
        lens_for(tmp_path, KITTI, 320, 240)


def test_a_lens_without_a_size_takes_that_of_images_that_could_be_its_own(tmp_path):
    assert lens_for(tmp_path, f"P2: {spaced(P)}", 630, 470) == Lens(630, 470, 450, 451, 318, 241)
    with pytest.raises(InputError, match="for about 636×482, but the images are 1280×960"):
        lens_for(tmp_path, f"P2: {spaced(P)}", 1280, 960)


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(25))
REFUSED = {
    r"unknown key camera_matrx \(did you mean camera_matrix": ROS.replace("camera_matrix", "camera_matrx"),
    "unknown key distortion_coeficients": ROS.replace("coefficients", "coeficients"),
    "no distortion_coefficients, and the unknown key verzerrung": OST.replace("distortion", "verzerrung"),
    "cam0: unknown key intrinsic ": KALIBR.replace("intrinsics", "intrinsic"),
    r"mount.pitch_rad \(did you mean pitch_deg": "cameras: [{mount: {x_m: 1, z_m: 1, pitch_rad: 0.1}}]",
    "camera_matrix: fx is 35: give it in pixels": ROS.replace("510.5", "35").replace("512.25", "35"),
    "intrinsics: cx is 0.5: give it in pixels": KALIBR.replace("322.5", "0.5"),
    "image_width: expected a number, found '640px'": ROS.replace("640", "640px"),
    "camera matrix: .*'510,5' .write a decimal point": OST.replace("510.5", "510,5"),
    "3×3, but data has 10 numbers": ROS.replace("510.5", "510,5"),
    "D: number 1 is empty": f"K: {K}\nD: [null, 0.1, 0, 0, 0]",
    "whole numbers: write decimal points": f"K: {K}\nD: [0,12, -0,25, 0]",
    "model_type MEI is not supported": "model_type: MEI\nprojection_parameters: {gamma1: 900}",
    "expected keys with values": "P0" + " " * 10**5,  # a pattern once took the square of that to fail
    "transposed": f"K: {np.reshape(K, (3, 3)).T.tolist()}",
    "is all zero": f"K: {[0] * 9}",
    "skew of 9": f"K: {[500, 9, *K[2:]]}",
    "thin-prism": f"K: {K}\nD: {[0.1] * 14}",
    "unknown distortion model 'fov'": KALIBR.replace("radtan", "fov"),
    "camera_model omni is not supported": KALIBR.replace("pinhole", "omni"),
    "D_02: is missing": KITTI.replace("D_02", "d_02"),
    "line 6: duplicate key K_02": KITTI + "K_02: 1",
    "duplicate key distortion": OST + "distortion\n0 0 0 0 0",
    "say the same thing": ROS + f"K: {K}",
    "neither cameras nor a camera matrix": "calib_time: today\nR: 1 0 0",
    "constructor": "cameras: !!python/object/apply:os.getcwd []",
    "more than 50000 values": LAUGHS,
    "holds itself": "K: &k [*k]",
    "line 1: nested more than 32 deep": "[" * 200,
    "line 32: nested more than 32 deep": "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(40)),
    "nested more than 32 deep, or": "<opencv_storage>" + "<a>" * 5000,
    "DOCTYPE": '<!DOCTYPE a [<!ENTITY b "c">]><opencv_storage>&b;</opencv_storage>',
    "expected <opencv_storage>, found <robot>": "<robot/>",
    "larger than 1 MiB": "#" * 2**20 + "\n",
    "at most 32": f"cameras: {[{'name': f'c{n}'} for n in range(33)]}",
    "more than 32 cameras": OST * 33,
    "less than or equal to 16384": ROS.replace("640", "20000"),
    "has no cy": "fx: 500\nfy: 500\ncx: 320",
    "not valid YAML: int too large": "K: " + "1:" * 200 + "1.0",
    "not valid YAML: 'maybe'": "K: !!bool maybe",
    "not valid YAML: .*NoneType": "K: !!timestamp 5",
    "not valid YAML: string index": "K: !!float ''",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_mistake_or_an_excess_is_named(read, cause):
    with pytest.raises(InputError, match=f"calibration: .*{cause}"):
        read(REFUSED[cause])


SCRAPS = [
    *"[]{}<>:,-&*!#\"'\t\n\0 ",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    "nan",
    "1e999",
    "9" * 400,
    "-1",
    "0",
    "null",
    "true",
    "٣",
]
SCRAPS += [
    "!!binary ",
    "!!set ",
    "!!pairs ",
    "!!int ",
    "!!opencv-matrix ",
    "<_>",
    "</_>",
    "[image]\n",
    "2020-01-01",
    "{}",
]


def mutated(rng, text):
    for _ in range(rng.randint(1, 3)):
        start = rng.randrange(len(text) + 1)
        end = rng.choice([start, start + rng.randint(1, 8), text.find(rng.choice(",\n"), start)])
        other = rng.choice(list(SAMPLES.values()))
        text = text[:start] + rng.choice([rng.choice(SCRAPS), "", rng.choice(other.splitlines(True))]) + text[end:]
    return text


@pytest.mark.parametrize("form", SAMPLES)
def test_a_damaged_file_gives_a_usable_lens_or_one_short_line(read, form):
    rng, outcomes = random.Random(form), []
    for _ in range(60):
        try:
            lens = read(mutated(rng, SAMPLES[form]))[0].front.lens
            outcomes.append(lens is None or np.isfinite(lens.lens().project(np.array([0.0, 0, 1]))).all())
        except InputError as error:
            outcomes.append(len(error.cause) < 400)
    assert all(outcomes)
