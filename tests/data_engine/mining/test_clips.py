import errno
import threading
from contextlib import closing

import numpy as np
import pytest

from data_engine.drive import Drive
from data_engine.mining.buffer import Shot, ShotBuffer
from data_engine.mining.clip import Clip, Event
from data_engine.mining.clip_folder import ClipFolder
from data_engine.mining.duplicates import distinct, thumbnail
from data_engine.mining.settings import MiningSettings
from data_engine.mining.stage import MiningStage
from lanestack_core.bags.sensor_bag import SensorBag
from lanestack_core.frame import Frame
from lanestack_core.imu import Imu

from .road import CAMERA, LINES_M, STEP_NS, frame_at, lanes_at, odometry_at


def new_stage(folder, patient=True, **settings):
    return MiningStage(MiningSettings(**{"before_s": 1, "after_s": 1} | settings), folder, "trip", patient)


def drive(stage, steps, flickers, speed_mps=10.0):
    for n in steps:
        stage.add_odometry(odometry_at(n * STEP_NS, speed_mps=speed_mps))
        stage.add_imu(Imu(n * STEP_NS, np.zeros(3), np.array([0, 0, 9.8])))
        stage.process(frame_at(n * STEP_NS), lanes_at(n * STEP_NS, LINES_M[n in flickers and n % 2 :]))


def mined(folder, steps, flickers, speed_mps=10.0, **settings):
    with closing(new_stage(folder, **settings)) as stage:
        drive(stage, steps, flickers, speed_mps)
    return [Clip.load(each) for each in sorted(folder.iterdir())]


def test_a_clip_is_a_bag_of_the_seconds_around_its_events(tmp_path):
    [clip] = mined(tmp_path, range(100), range(40, 46))
    assert (clip.events[0].stamp_ns, list(clip.triggers)) == (44 * STEP_NS, ["lanes_flicker"])
    assert (clip.start_ns, clip.end_ns) == (34 * STEP_NS, clip.events[-1].stamp_ns + 10 * STEP_NS)

    bag, stamps = Drive(tmp_path / clip.name), list(range(clip.start_ns, clip.end_ns + 1, STEP_NS))
    captures = list(bag.captures())
    for samples in ([each.frame for each in captures], bag.odometry(), bag.imu()):
        assert [each.stamp_ns for each in samples] == stamps
    assert clip.frames == len(stamps)
    assert captures[0].camera.lens.fx == CAMERA.lens.fx
    np.testing.assert_allclose(
        captures[0].camera.base_from_camera.rotation, CAMERA.base_from_camera.rotation, atol=1e-9
    )


def test_frames_that_were_not_judged_are_kept_at_the_rate(tmp_path):
    with closing(new_stage(tmp_path, rate_hz=5)) as stage:
        stamps_ns = range(0, 12 * STEP_NS, STEP_NS)
        assert not list(stage.passed_over(stamps_ns, 2 * STEP_NS))
        drive(stage, [2], ())
        assert list(stage.passed_over(stamps_ns, 9 * STEP_NS)) == [4 * STEP_NS, 6 * STEP_NS]


def test_a_lasting_fault_gives_clips_of_limited_length_that_share_no_frame(tmp_path):
    clips = mined(tmp_path, range(120), range(120), longest_s=3)
    assert len(clips) == 3
    assert all(clip.end_ns - clip.start_ns <= 40 * STEP_NS for clip in clips)
    assert clips[0].end_ns < clips[1].start_ns < clips[1].end_ns < clips[2].start_ns


def test_a_standing_car_gives_one_short_clip(tmp_path):
    [clip] = mined(tmp_path, range(120), range(120), speed_mps=0)
    assert (len(clip.events), clip.frames) == (1, 21)


def test_a_clip_ends_where_time_goes_back(tmp_path):
    [clip] = mined(tmp_path, [*range(30), *range(15)], range(20, 30))
    assert clip.end_ns == 29 * STEP_NS


@pytest.mark.parametrize("seed", range(10))
def test_the_buffer_holds_the_newest_shots_within_both_limits(seed):
    rng, buffer = np.random.default_rng(seed), ShotBuffer(2.0, 20_000)
    stamps = rng.integers(1, 3 * STEP_NS, 100).cumsum().tolist()
    for stamp_ns in stamps:
        buffer.add(Shot(Frame(stamp_ns, np.zeros((rng.integers(1, 400 * (seed + 1)), 1), np.uint8)), CAMERA))
        assert buffer.size_bytes <= 20_000
    held = [shot.frame.stamp_ns for shot in buffer.take()]
    assert held == stamps[-len(held) :]
    assert 0 < held[-1] - held[0] <= 2e9


def test_on_the_vehicle_a_stalled_disk_costs_frames_and_no_time_or_memory(tmp_path, monkeypatch):
    disk_wakes, commit = threading.Event(), SensorBag.commit
    monkeypatch.setattr(SensorBag, "commit", lambda bag: disk_wakes.wait(60) and commit(bag))
    with closing(new_stage(tmp_path, patient=False, buffer_mib=1)) as stage:
        drive(stage, range(60), range(60))
        disk_wakes.set()
    [clip] = map(Clip.load, tmp_path.iterdir())
    assert clip.frames == 2**20 // frame_at(0).pixels.nbytes - 1 == len(list(Drive(tmp_path / clip.name).captures()))
    assert stage.cutter.lost > 30


def test_a_full_disk_is_reported_and_leaves_what_was_written_readable(tmp_path, monkeypatch):
    commit, commits = SensorBag.commit, []

    def filling(bag):
        if len(commits) == 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        commits.append(commit(bag))

    monkeypatch.setattr(SensorBag, "commit", filling)
    with closing(new_stage(tmp_path)) as stage:
        drive(stage, range(40), range(40))
    assert "No space left" in str(stage.cutter.writer.failure)
    assert len(list(Drive(tmp_path / "trip-0001").captures())) == 5


def test_the_vehicles_folder_remembers_its_events_and_has_a_limit(tmp_path):
    [clip] = mined(tmp_path, range(40), range(40))
    (tmp_path / "notes.txt").write_text("not a clip")
    assert list(ClipFolder(tmp_path, 100).events()) == clip.events
    assert ClipFolder(tmp_path, 100).obstacle() == ""
    assert "holds its limit" in ClipFolder(tmp_path, 0.01).obstacle()


def clip_at(xs, grey=80, frame="map a", heading=0.0, trigger="map_disagrees"):
    look = thumbnail(frame_at(0, grey=grey).pixels)
    events = [
        Event(stamp_ns=0, triggers={trigger: 1}, thumbnail=look, place=(x, 0, heading), place_frame=frame) for x in xs
    ]
    return Clip(name="", source="", start_ns=0, end_ns=0, events=events)


@pytest.mark.parametrize(
    ("other", "kept"),
    [
        ({"xs": [12, 22], "grey": 86}, False),
        ({"xs": [12, 22], "frame": "odom 1"}, False),  # a copy of the recording
        ({"xs": [12, 22], "grey": 86, "frame": "odom 1"}, True),
        ({"xs": [12, 22], "grey": 30}, True),
        ({"xs": [12, 22], "heading": 3.1}, True),
        ({"xs": [12, 22], "trigger": "driver_deviates"}, True),
        ({"xs": [32, 62]}, True),
    ],
)
def test_a_clip_is_dropped_only_for_the_same_fault_place_and_light(other, kept):
    assert distinct([]) == []
    assert distinct([clip_at(**other), clip_at([0, 10, 20, 30])]) == [kept, True]
