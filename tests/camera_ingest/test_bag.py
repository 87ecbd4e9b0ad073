import av
import numpy as np
import pytest

from camera_ingest.sources import open_source
from lanestack_core.camera import Camera, mount
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.ros.camera_info import camera_info_fields
from lanestack_core.ros.geometry import header_fields, tf_fields
from lanestack_core.ros.images import jpeg_fields

from .bags import MS, SAMPLES, TF, image, odometry, write_bag

CAMERA = Camera("front", Lens(64, 48, 50, 50, 32, 24), mount(2, 0, 1.5))
INFO, COMPRESSED = "sensor_msgs/msg/CameraInfo", "sensor_msgs/msg/CompressedImage"


def odometry_ms(source):
    return [[sample.stamp_ns // MS for sample in capture.odometry] for capture in source.captures()]


@pytest.mark.parametrize("storage", ["mcap", "sqlite3", "ros1"])
def test_raw_frames_get_calibration_that_was_logged_after_them(tmp_path, storage):
    info = "/cam/camera_info", "sensor_msgs/msg/CameraInfo", camera_info_fields(0, CAMERA)
    static = "/tf_static", TF, tf_fields(0, "/base_link", "/optical", CAMERA.base_from_camera)
    source = open_source(write_bag(tmp_path / "bag", [image(5), *map(image, range(6, 99)), info, static], storage))
    (first,) = source.captures(limit=1)
    assert np.array_equal(first.frame.pixels, SAMPLES)
    assert (first.frame.stamp_ns, first.camera.lens, source.count) == (5 * MS, CAMERA.lens, 94)
    assert first.camera.base_from_camera.translation.tolist() == [2, 0, 1.5]


def test_each_frame_comes_with_the_odometry_around_it(tmp_path):
    messages = [image(100), *map(odometry, (90, 110, 130, 150, 170)), image(105), image(150)]
    assert odometry_ms(open_source(write_bag(tmp_path / "bag", messages))) == [[90, 110], [], [130, 150]]


def test_odometry_follows_a_bag_that_loops(tmp_path):
    lap = [image(1000), odometry(1010), image(5000), odometry(5010), odometry(5020)]
    assert odometry_ms(open_source(write_bag(tmp_path / "bag", lap * 2))) == [[1010], [5010], [5020, 1010], [5010]]


def test_without_an_odometry_topic_the_transforms_serve(tmp_path):
    moves = [("/tf", TF, tf_fields(ms * MS, "odom", "base_link", Pose.from_euler(ms / 100))) for ms in (100, 200)]
    (capture,) = open_source(write_bag(tmp_path / "bag", [*moves, image(200)])).captures()
    assert [sample.speed_mps for sample in capture.odometry] == pytest.approx([10])


def test_unstamped_images_take_the_time_of_their_logging(tmp_path):
    captures = open_source(write_bag(tmp_path / "bag", [image(0), image(0)])).captures()
    assert [capture.frame.stamp_ns for capture in captures] == [10 * MS, 20 * MS]


def test_damaged_images_are_left_out_and_counted(tmp_path):
    source = open_source(write_bag(tmp_path / "some", [image(1), image(2, height=99), image(3)]))
    assert [capture.frame.stamp_ns // MS for capture in source.captures()] == [1, 3]
    assert source.unreadable == 1
    with pytest.raises(InputError, match=r"no readable frame.*32FC1"):
        list(open_source(write_bag(tmp_path / "all", [image(1, encoding="32FC1")])).captures())


def test_the_camera_is_chosen_or_asked_for(tmp_path):
    def stamps(name, messages, topic=""):
        source = open_source(write_bag(tmp_path / name, messages), bag_topic=topic)
        return [capture.frame.stamp_ns // MS for capture in source.captures()]

    jpeg = jpeg_fields(Frame(7 * MS, np.zeros((48, 64, 3), np.uint8)), "optical")
    twin = "/cam/image_raw/compressed", "sensor_msgs/msg/CompressedImage", jpeg
    two = [image(1, "/left/image"), image(2, "/right/image")]
    assert stamps("twins", [image(1), twin]) == [1]
    assert stamps("jpeg", [twin]) == [7]
    assert stamps("front", [*two, image(3, "/camera/front/image")]) == [3]
    assert stamps("asked", two, "/right/image") == [2]
    assert stamps("depth", [image(1, "/camera/depth/image_rect_raw"), image(2, "/camera/color/image_raw")]) == [2]
    assert stamps("disparity", [image(1, "/zed/disparity/image"), image(2, "/zed/rgb/image")]) == [2]
    assert stamps("processed", [image(1, "/cam/image_rect_color"), image(2), image(3, "/cam/image_mono")]) == [2]
    assert stamps("base name", [twin, *two], "cam/image_raw") == [7]
    with pytest.raises(InputError, match="pass --topic with one of /left/image, /right/image"):
        stamps("unclear", two)
    with pytest.raises(InputError, match="no images on /rear; it has them on /left/image"):
        stamps("wrong", two, "/rear")


def test_a_bag_without_metadata_is_read_and_a_broken_one_refused(tmp_path):
    bag = write_bag(tmp_path / "bag", [image(1)])
    (tmp_path / "bag/metadata.yaml").unlink()
    assert len(list(open_source(bag).captures())) == 1
    (tmp_path / "bag/bag.mcap").write_bytes(b"junk")
    with pytest.raises(InputError, match="not a readable bag"):
        list(open_source(bag).captures())


@pytest.mark.parametrize("container", ["mcap", "ros1"])
def test_a_message_that_is_none_is_left_out_and_the_rest_play(tmp_path, container):
    junk = [(*message[:2], b"\0\1\0\0junk") for message in (image(0), odometry(0))]
    source = open_source(write_bag(tmp_path / "bag", [image(1), *junk, odometry(3), image(3)], container))
    assert (odometry_ms(source), source.unreadable) == ([[3], []], 1)
    assert "messages on /odom are left out" in " ".join(source.warnings)


def test_a_stamp_that_no_message_can_carry_on_is_left_out(tmp_path):
    source = open_source(write_bag(tmp_path / "bag", [image(-5000), image(1)]))
    assert (len(list(source.captures())), source.unreadable) == (1, 1)


@pytest.mark.parametrize(("odometry_stamp_ms", "told"), [(1_300_000_000_000, False), (5000, True)])
def test_odometry_on_another_clock_is_named(tmp_path, odometry_stamp_ms, told):
    source = open_source(write_bag(tmp_path / "bag", [odometry(odometry_stamp_ms), image(1_300_000_000_020)]))
    assert len(list(source.captures())) == 1
    assert any("/odom and the images' are of different clocks" in each for each in source.warnings) == told


def test_one_of_several_odometry_topics_is_asked_for(tmp_path):
    bag = write_bag(tmp_path / "bag", [odometry(1, "/wheels", 5), odometry(1, "/fused", 7), image(1)])
    source = open_source(bag)
    assert odometry_ms(source) == [[]]
    assert "pass --odom-topic with one of /fused, /wheels" in source.warnings[0]
    (capture,) = open_source(bag, odometry_topic="fused").captures()
    assert capture.odometry[0].speed_mps == 7
    with pytest.raises(InputError, match="no odometry on /gps; it has it on /fused, /wheels"):
        list(open_source(bag, odometry_topic="/gps").captures())


@pytest.mark.parametrize("info_topic", ["/cam/image_raw/camera_info", "/calibration"])
def test_calibration_is_found_under_other_names(tmp_path, info_topic):
    info = info_topic, INFO, camera_info_fields(0, CAMERA) | {"header": header_fields(0, "optical")}
    static = "/robot/tf_static", TF, tf_fields(0, "base_link", "optical", CAMERA.base_from_camera)
    (capture,) = open_source(write_bag(tmp_path / "bag", [image(1), info, static])).captures()
    assert (capture.camera.lens, capture.camera.mount_assumed) == (CAMERA.lens, False)


def test_a_bag_from_2011_that_was_started_after_its_tf_static_names_the_missing_frame(tmp_path):
    stamps_ms = [1_317_000_000_000 + 100 * index for index in range(3)]
    source = open_source(write_bag(tmp_path / "bag", [*map(image, stamps_ms)] * 2))
    captures = list(source.captures())
    assert [capture.frame.stamp_ns // MS for capture in captures] == stamps_ms * 2
    assert captures[0].camera.mount_assumed
    assert source.warnings == ["/tf_static does not join base_link to the image's frame optical"]


def test_our_own_bag_of_an_uncalibrated_video_misses_no_transform(tmp_path):
    lanes = "/perception/lanes", "lanestack_msgs/msg/LaneArray", {}
    source = open_source(write_bag(tmp_path / "bag", [image(1, header=header_fields(MS, "front_optical")), lanes]))
    (capture,) = source.captures()
    assert (capture.camera.mount_assumed, source.warnings) == (True, [])


def test_h264_messages_play_from_their_first_key_frame(tmp_path):
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height, encoder.pix_fmt = 64, 48, "yuv420p"
    encoder.options = {"g": "4", "tune": "zerolatency", "sc_threshold": "0"}
    messages = []
    for number in range(12):
        picture = av.VideoFrame.from_ndarray(np.full((48, 64, 3), 20 * number, np.uint8), format="bgr24")
        (packet,) = encoder.encode(picture)
        fields = {"header": header_fields(number * MS), "format": "h264", "data": np.frombuffer(packet, np.uint8)}
        messages.append(("/image_compressed", COMPRESSED, fields))
    source = open_source(write_bag(tmp_path / "bag", messages[2:]))
    greys = {capture.frame.stamp_ns // MS: capture.frame.pixels.mean() for capture in source.captures()}
    assert greys == pytest.approx({number: 20 * number for number in range(4, 12)}, abs=4)
    assert source.unreadable == 2


def test_the_real_drive(shared):
    captures = list(open_source(str(shared / "data/drives/kitti_0013")).captures())
    assert (len(captures), sum(len(capture.odometry) for capture in captures)) == (144, 144)
    assert captures[0].camera.lens.fx == pytest.approx(721.5377)
    assert captures[0].camera.base_from_camera.translation[2] == pytest.approx(1.66, abs=0.01)
