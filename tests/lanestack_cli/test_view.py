import os
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from lanestack_cli.main import app
from lanestack_cli.recording.bag import DriveBag
from lanestack_cli.viewer.playback import Playback
from lanestack_core.camera import Camera, mount
from lanestack_core.detections import Detection, DetectionSet
from lanestack_core.errors import InputError
from lanestack_core.frame import Frame
from lanestack_core.lanes import LaneSet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.scene import Grid, Lane, Line, PredictedPath, RoadUser, Scene
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle

FRONT = Camera("front", Lens.from_field_of_view(64, 48, 1.2), mount(1.8, 0, 1.4))
LEFT = Camera("left", Lens(64, 48, 20, 20, 32, 24, "equidistant", (0, 0, 0, 0)), mount(2, 1, 1, yaw=1.57))
AHEAD = np.column_stack([np.linspace(0, 30, 7), np.zeros(7)])
HEIGHTS = Grid(np.array([[0, 20, 20, 5], [-1, 0, 0, 10]], np.int8), 1.0, (10.0, 4.0))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """A full scene, and then an empty one."""
    folder = tmp_path_factory.mktemp("run")
    car = RoadUser(7, "car", 20, 0, 0, 4.4, 1.8, 1.5, 5, 0, paths=(PredictedPath(np.add(AHEAD, (20, 0)), 1.0, 0.8),))
    lane = Lane(1, AHEAD, np.full(7, 1.75), control="signal", signal="red")
    line, road = Line(1, np.add(AHEAD, (0, 1.75)), np.ones(7), 1.0), Grid(np.zeros((4, 30), np.int8), 1.0, (0.0, -2.0))
    with closing(DriveBag(folder / "drive", "front")) as bag:
        for stamp_ns in (10**9, 2 * 10**9):
            frame, ego = Frame(stamp_ns, np.full((48, 64, 3), 90, np.uint8)), Odometry(stamp_ns, Pose(), 5.0)
            scene = Scene(stamp_ns, ego, "measured", (), road)
            if stamp_ns == 10**9:
                scene = replace(scene, lines=(line,), objects=(car,), lanes=(lane,), route=(1,), occupancy=HEIGHTS)
            bag.add_inputs(frame, FRONT, [ego])
            bag.add_other_camera(frame, LEFT)
            bag.add_detections(DetectionSet(stamp_ns, LEFT, (Detection("car", 0.9, (20, 20, 40, 30)),)))
            plan = Trajectory(stamp_ns, "ok", "", np.arange(7.0), *AHEAD.T, *np.zeros((4, 7)))
            bag.add_outputs(LaneSet(stamp_ns, FRONT, ()), scene, plan, Vehicle())
    return folder


def test_a_runs_folder_is_played_with_every_camera_in_the_order_of_time(recording):
    with ExitStack() as files:
        playback = Playback(recording, "", files)
        times, items = zip(*playback, strict=True)
    assert (sorted(playback.cameras), playback.frames, list(times)) == (["front", "left"], 2, sorted(times))
    kinds = Counter(type(each).__name__ for each in items)
    assert kinds == {"Picture": 4, "LaneSet": 2, "DetectionSet": 2, "Scene": 2, "Trajectory": 2}


def test_what_is_no_recording_is_refused(tmp_path):
    with closing(DriveBag(tmp_path / "bag", "front")) as bag:
        bag.add_inputs(Frame(1, np.zeros((48, 64, 3), np.uint8)), FRONT, [])
    (tmp_path / "run").mkdir()
    (tmp_path / "run/frames.jsonl").touch()
    for name, cause in {"bag": "has no /bev/scene", "run": "--record", "none": "no such", "": "neither"}.items():
        with ExitStack() as files, pytest.raises(InputError, match=cause):
            Playback(tmp_path / name, "", files)


def test_a_file_is_saved_without_a_screen_or_a_usage_report(recording, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("RERUN_STRICT", "1")  # otherwise it only warns of data that it cannot take
    pytest.importorskip("rerun", reason="needs the `view` extra")
    from lanestack_cli.viewer import export, world

    reports, export_it = [], export.export

    def spy(*arguments):
        with open(f"{os.environ['XDG_CONFIG_HOME']}/rerun/analytics.json") as settings:  # noqa: PTH123
            reports.append('"analytics_enabled":false' in settings.read())
        export_it(*arguments)

    monkeypatch.setattr(export, "export", spy)
    result = CliRunner().invoke(app, ["view", str(recording), "--out", str(tmp_path / "drive.rrd")])
    assert (result.exit_code, reports) == (0, [True]), result.exception
    saved = (tmp_path / "drive.rrd").read_bytes()
    for entity in ("left/image/boxes", "front/image/picture", "scene/occupancy", "scene/predictions", "car/plan"):
        assert entity.encode() in saved

    blocks = world._occupancy(HEIGHTS)
    assert blocks.centers.as_arrow_array().to_pylist() == [[12, 4.5, 1], [13.5, 4.5, 0.25], [13.5, 5.5, 0.5]]
