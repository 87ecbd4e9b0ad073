import math

import cv2
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from lanestack_core.calibration import Calibration, camera_assumptions
from lanestack_core.calibration_files import read_rig
from lanestack_core.camera import Camera, mount
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens
from lanestack_core.ros.camera_info import camera_info_fields, use_camera_info
from lanestack_core.ros.typestore import bag_message

LENS = Lens(640, 480, 500, 502, 322, 238, "plumb_bob", (-0.2, 0.05, 0.001, 0.002, 0.0))
TRUE = Camera("front", LENS, mount(1.5, 0, 1.4, pitch=0.05))
K = np.array([[500.0, 0, 322], [0, 502, 238], [0, 0, 1]])
P = np.array([[450.0, 0, 318, 0], [0, 450, 241, 0], [0, 0, 1, 0]])
R = Rotation.from_rotvec([0.01, -0.02, 0.005]).as_matrix()
POINTS = np.array([[10.0, 1, 0], [20, -4, 0], [6, 0, 1]])


def camera_of(width=640, height=480, topic="/cam/image_raw", rig="", **changes):
    calibration = Calibration("bag", rig)
    calibration.image_topic = topic
    calibration.transforms.add("base_link", "optical", TRUE.base_from_camera)
    message = bag_message("sensor_msgs/msg/CameraInfo", camera_info_fields(0, TRUE) | changes)
    use_camera_info(calibration, message, "bag")
    return calibration.camera(Frame(0, np.zeros((height, width, 3), np.uint8)), "optical")


def test_an_empty_d_is_no_distortion():
    assert camera_of(d=[]).lens == Lens(640, 480, 500, 502, 322, 238)


@pytest.mark.parametrize("k", [[0] * 9, np.eye(3).ravel()])
def test_an_all_zero_or_identity_k_is_uncalibrated_and_said_so(k):
    assert "no calibration" in camera_assumptions(camera_of(k=k))["lens"]


def test_another_size_than_the_images_names_both():
    with pytest.raises(InputError, match="camera_info is for 640×480, but the images are 1280×960"):
        camera_of(1280, 960)


@pytest.mark.parametrize("seed", range(5))
def test_a_point_lies_where_the_roi_and_the_binning_move_it(seed):
    x, y, across, down = np.random.default_rng(seed).integers([0, 0, 1, 1], [200, 100, 5, 5]).tolist()
    roi = {"x_offset": x, "y_offset": y, "width": 400, "height": 300}
    camera = camera_of(400 // across, 300 // down, roi=roi, binning_x=across, binning_y=down)
    assert camera.project(POINTS) == pytest.approx((TRUE.project(POINTS) - (x, y)) / (across, down))


def rectified(pixels):
    return cv2.undistortPoints(pixels[:, None], K, np.array(LENS.distortion), R=R, P=P)[:, 0]


def test_a_rectified_image_goes_by_p_and_r_and_a_raw_one_does_not():
    fields = {"p": P.ravel(), "r": R.ravel()}
    camera = camera_of(topic="/cam/image_rect_color/compressed", **fields)
    assert camera.project(POINTS) == pytest.approx(rectified(TRUE.project(POINTS)), abs=0.01)
    assert camera_of(**fields).project(POINTS) == pytest.approx(TRUE.project(POINTS))


def test_a_roi_of_the_raw_image_is_rectified_with_it():
    corners = rectified(np.array([[200.0, 100], [500, 100], [200, 400], [500, 400]]))
    first, last = np.ceil(corners.min(axis=0)), np.floor(corners.max(axis=0))
    roi = {"x_offset": 200, "y_offset": 100, "width": 300, "height": 300, "do_rectify": True}
    camera = camera_of(*map(int, last - first), "/cam/image_rect", p=P.ravel(), r=R.ravel(), roi=roi)
    assert camera.project(POINTS) == pytest.approx(rectified(TRUE.project(POINTS)) - first, abs=0.01)


@pytest.mark.parametrize(("frame", "y_m"), [("left_optical", -0.12), ("right_optical", 0)])
def test_the_right_camera_of_a_pair_is_moved_by_its_baseline_if_it_has_the_left_ones_frame(frame, y_m):
    projection = [450, 0, 318, -450 * 0.12, *P.ravel()[4:]]
    camera = camera_of(topic="/right/image_rect", p=projection, r=[0] * 9, header={"frame_id": frame})
    assert camera.base_from_camera.translation == pytest.approx([1.5, y_m, 1.4])


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"roi": {"x_offset": 400, "width": 300, "height": 100}}, "roi at 400, 0 of 300×100, beyond its 640×480"),
        ({"d": [math.nan] * 5}, "not finite"),
        ({"d": [0.1] * 5, "distortion_model": "equidistant"}, "5 distortion coefficients, but equidistant has 4"),
        ({"k": [4.2, 0, 322, 0, 4.2, 238, 0, 0, 1]}, "focal length of 4.2 in K: it must be in pixels"),
        ({"k": K.T.ravel()}, "transposed"),
    ],
)
def test_a_wrong_message_is_refused_unless_a_rig_file_replaces_it(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"bag: camera_info .*{cause}"):
        camera_of(**changes)
    (tmp_path / "rig.yaml").write_text("cameras: [{lens: {fx: 400, fy: 400, cx: 320, cy: 240}}]")
    assert camera_of(rig=str(tmp_path / "rig.yaml"), **changes).lens.fx == 400


def test_a_bags_own_calibration_is_a_rig(shared):
    camera = read_rig(shared / "data/drives/kitti_0013")[0].front
    assert (camera.name, camera.lens.size, camera.lens.fx) == ("front", (1242, 375), pytest.approx(721.5377))
    assert camera.mount.z_m == pytest.approx(1.66, abs=0.005)
    rig, [note] = read_rig(shared / "data/bags/ros1_raspicam_compressed.bag")
    assert (rig.front.lens.size, rig.front.mount) == ((1280, 720), None)
    assert "does not join base_link" in note
    with pytest.raises(InputError, match=r"has no camera_info; it holds .*/camera/fisheye1/image_raw"):
        read_rig(shared / "data/bags/ros1_t265_fisheye.bag")
