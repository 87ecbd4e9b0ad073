"""Real rings, with the test in the place of the node that delivers their announcements."""

from contextlib import ExitStack, closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.frame_ring import RingWriter
from lanestack_core.graph import Feed
from lanestack_core.lanes import LaneSet
from lanestack_core.ros.frame_refs import Announcement

pytestmark = pytest.mark.ros


class Bench:
    def __init__(self, rig, writers, pacing):
        from lane_perception.camera_inputs import CameraInputs

        self.settings, self.now_s = SimpleNamespace(pacing=pacing), 0.0
        self._callbacks, self._writers = {}, writers
        feeds = [Feed(name, "frame", "" if name == "front" else f"{name}/") for name in writers]
        self.inputs = CameraInputs(self, feeds, rig)

    def subscribe(self, role, callback, depth=0):
        self._callbacks[role] = callback
        return f"/{role}"

    def expose(self, *names, heard=True, width=32, **changes):
        self.now_s += 0.02
        for name in names:
            slope = np.arange(16 * width, dtype=np.uint16).reshape(16, width)  # a blank picture would be a fault
            frame = Frame(round(self.now_s * 1e9), slope, "bayer_rggb16")
            ref = replace(self._writers[name].write(frame), **changes)
            if heard:
                self._callbacks["frame" if name == "front" else f"{name}/frame"](Announcement(ref, name, 10, "high", 0))
        self.now_s += 0.02

    def process(self, meanwhile=lambda: None, takes_s=0.0):
        """The cameras whose lanes would be published."""
        started_s, batch = self.now_s, self.inputs.take()
        meanwhile()
        self.now_s = started_s + takes_s
        found = [LaneSet(each.shared.frame.stamp_ns, each.camera, ()) for each in batch]
        return {lanes.camera.name: lanes.camera for _, lanes in self.inputs.survivors(batch, found)}


@pytest.fixture
def start(tmp_path, monkeypatch):
    (tmp_path / "rig.yaml").write_text(
        "cameras: [{name: front}, {name: left, lens: {width: 32, height: 16, fx: 30, fy: 30, cx: 16, cy: 8}}]"
    )
    with closing(RingWriter("front", slots=2)) as front, closing(RingWriter("left", slots=2)) as left:

        def start(pacing="live"):
            bench = Bench(str(tmp_path / "rig.yaml"), {"front": front, "left": left}, pacing)
            monkeypatch.setattr("lane_perception.camera_inputs.time", SimpleNamespace(monotonic=lambda: bench.now_s))
            return bench

        yield start


def test_a_batch_has_the_front_camera_first_and_the_devices_sample_format(start):
    bench = start()
    bench.expose("left", "front")
    cameras = bench.process()
    assert list(cameras) == ["front", "left"]
    assert (cameras["left"].raw.bits, cameras["left"].raw.alignment, cameras["left"].lens.fx) == (10, "high", 30)


@pytest.mark.parametrize(("last_batch_s", "overwritten"), [(0.001, 1), (0.5, 0)])
def test_an_overwritten_frame_is_dropped_and_counted_and_a_slow_node_copies(start, last_batch_s, overwritten):
    bench = start()

    def overtake():
        bench.expose("left", "left", heard=False)

    bench.expose("front", "left")
    bench.process(takes_s=last_batch_s)
    bench.expose("front", "left")
    assert list(bench.process(overtake)) == ["front", "left"][: 2 - overwritten]
    bench.expose("front", "left")
    assert list(bench.process(overtake if overwritten else lambda: None)) == ["front", "left"]
    counts = bench.inputs.counts()
    assert (counts["left/overwritten"], counts["left/dropped"]) == (overwritten, overwritten + 2)
    assert (counts["frames"], counts["dropped"]) == (3, 0)


def test_a_missing_camera_is_named_and_the_other_goes_on(start):
    bench = start()
    for _ in range(60):
        bench.expose("left")
        assert list(bench.process()) == ["left"]
    assert bench.inputs.problems()[1] == ["camera front is missing: /frame is silent"]


def test_a_further_cameras_bad_frames_do_not_end_the_node(start):
    bench = start()
    bench.expose("front", "left", width=64)
    assert list(bench.process()) == ["front"]
    warnings, errors = bench.inputs.problems()
    assert ("the lens is for 32×16, but the images are 64×16" in warnings[-1], errors) == (True, [])


def test_a_ring_out_of_reach_is_reported_live_and_ends_a_replay(start):
    elsewhere = f"lanestack-{'0' * 8}-1-{'0' * 16}"
    live = start()
    live.expose("front", ring=elsewhere)
    assert live.process() == {}
    assert "on another host" in live.inputs.problems()[1][0]
    replay = start("lockstep")
    replay.expose("front", ring=elsewhere)
    with pytest.raises(InputError, match="on another host"):
        replay.process()


@pytest.mark.parametrize(
    ("takes_s", "expected"),
    [
        (lambda frames: 0.1 * frames, ["front a", "front b", "front c", "front a"]),
        (lambda _: 0.045, ["front a", "front a b c", "front a b c", "front a b c"]),
    ],
    ids=["a CPU", "a small GPU"],
)
def test_further_cameras_take_turns_where_all_would_hold_up_the_front_one(monkeypatch, takes_s, expected):
    with ExitStack() as stack:
        writers = {name: stack.enter_context(closing(RingWriter(name))) for name in ("front", "a", "b", "c")}
        bench = Bench("", writers, "live")
        monkeypatch.setattr("lane_perception.camera_inputs.time", SimpleNamespace(monotonic=lambda: bench.now_s))
        for names in expected:
            bench.expose(*writers)
            batch = bench.inputs.take()
            assert " ".join(each.input.feed.camera for each in batch) == names
            bench.now_s += takes_s(len(batch))
            bench.inputs.survivors(batch, [LaneSet(0, each.camera, ()) for each in batch])
    counts = bench.inputs.counts()
    assert [counts[f"{name}/frames"] + counts[f"{name}/dropped"] for name in writers] == [4] * 4
