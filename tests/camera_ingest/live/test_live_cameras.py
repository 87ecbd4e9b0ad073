from threading import Event

import numpy as np
import pytest

from camera_ingest.live import feed
from camera_ingest.live.v4l2 import abi
from lanestack_core.errors import InputError

WORDS = np.arange(1, 16 * 32 + 1, dtype=np.uint16).reshape(16, 32)


def names(cameras):
    return [each.name for each in cameras.read(5)]


def test_an_unplugged_camera_is_reported_and_reopened_while_the_others_go_on(plug, live, until):
    front, rear = plug(), plug()
    cameras = live(front.path, {"name": "rear", "source": rear.path})
    front.expose(WORDS)
    pixels = cameras.read(5)[0].frame.pixels
    front.unplug()
    assert until(lambda: cameras.problems) == [f"camera front: {front.path}: the camera is unplugged"]
    assert np.array_equal(pixels, WORDS)
    rear.expose(WORDS)
    assert names(cameras) == ["rear"]
    until(lambda: not front.streaming)
    front.bus, front.errors = "usb-2", {}
    front.expose(WORDS)
    assert names(cameras) == ["front"]
    assert (cameras.problems, cameras.counts["front"]["reopened"]) == ([], 1)
    assert "was at usb-1 and is now at usb-2" in cameras.warnings[0]


def test_a_camera_that_is_absent_at_the_start_joins_later(plug, live, until):
    cameras = live(plug().path, {"name": "rear", "source": "/dev/v4l/by-id/late"})
    assert "camera rear: /dev/v4l/by-id/late: no such device" in until(lambda: cameras.problems)[0]
    plug(path="/dev/v4l/by-id/late").expose(WORDS)
    assert (names(cameras), cameras.problems) == (["rear"], [])


def test_a_driver_that_hangs_is_reported_and_holds_up_no_other(plug, live, until, monkeypatch):
    monkeypatch.setattr(feed, "OPENING_S", 0.05)
    front, rear, freed = plug(), plug(), Event()
    rear.streamon = lambda _: freed.wait(10)
    cameras = live(front.path, {"name": "rear", "source": rear.path})
    front.expose(WORDS)
    assert names(cameras) == ["front"]
    until(lambda: cameras.problems == ["camera rear: its driver does not answer"])
    freed.set()


@pytest.mark.parametrize(("damaged", "named"), [(False, "no frame for"), (True, "marks them as damaged")])
def test_a_silent_camera_is_reported_and_reopened(plug, live, until, monkeypatch, damaged, named):
    monkeypatch.setattr(feed, "SILENCE_S", 0.3)
    camera = plug()
    cameras = live(camera.path)
    camera.expose(WORDS)
    if damaged:
        camera.expose(WORDS, flags=abi.BUF_FLAG_ERROR)
    assert named in until(lambda: cameras.problems)[0]
    assert (names(cameras), cameras.read(0)) == (["front"], [])
    until(lambda: camera.starts == 2)
    camera.expose(WORDS)
    assert (names(cameras), cameras.problems) == (["front"], [])


def test_the_source_stands_in_for_the_rigs_front_and_topics_are_left_to_their_drivers(plug, live):
    one, two = plug(), plug()
    others = {"name": "left", "source": two.path}, {"name": "rear", "source": "/rear/image_raw"}, {"name": "right"}
    for source, expected in (("", ("front", "left")), (two.path, ("front",)), ("/front/image_raw", ("left",))):
        cameras = live(source, *others, source=one.path)
        assert cameras.names == expected
        cameras.close()
    with pytest.raises(InputError, match="names no V4L2 device"):
        live("")


def test_a_fault_in_a_cameras_thread_reaches_the_reader(plug, live):
    camera = plug()
    cameras = live(camera.path)
    camera.dqbuf = lambda _: 1 / 0
    camera.done.append(None)
    with pytest.raises(ZeroDivisionError):
        cameras.read(5)
