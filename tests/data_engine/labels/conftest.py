"""A drawn drive down a straight road of three lanes, behind one car and past a parked one."""

import shutil
from contextlib import closing
from functools import partial
from itertools import product
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from data_engine.drive import Drive
from data_engine.jobs import run_jobs
from data_engine.labels import publish
from data_engine.labels.labeller import Labeller
from data_engine.mapping.location import Location
from data_engine.mapping.surface import Surface
from data_engine.mapping.vector_map import MapLine, VectorMap
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.bags.sensor_bag import SensorBag
from lanestack_core.camera import Camera, mount
from lanestack_core.detections import Detection
from lanestack_core.drawing import fill
from lanestack_core.frame import Frame
from lanestack_core.lane_graph import Lanelet
from lanestack_core.lens import Lens
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose

MAP_FROM_ROAD = Pose.from_euler(100, -40, 7, yaw=2.0)
LINES = {5.25: "solid", 1.75: "dashed", -1.75: "dashed", -5.25: "kerb"}
LENS = Lens(320, 192, 250.0, 250.0, 159.5, 95.5)
FRONT, LEFT = (
    Camera("front", LENS, mount(1.8, 0, 1.4, pitch=0.04)),
    Camera("left", LENS, mount(1, 0.8, 1.4, 0, 0.3, 1.5)),
)
SPEED_MPS, LEAD_MPS, LEAD_M, PARKED_M = 10.0, 12.0, 16.0, (42.0, -3.5)
FRAMES, PERIOD_NS, LEFT_LAG_NS, START_NS = 24, 100_000_000, 30_000_000, 1_700_000_000 * 10**9
UNDETECTED = range(8, 13)  # frames in which the lead car has a colour that the detector does not know
RED, BLUE, GREY = (0, 0, 255), (255, 0, 0), (20, 20, 20)


def map_from_base(stamp_ns):
    return MAP_FROM_ROAD @ Pose.from_euler(SPEED_MPS * (stamp_ns - START_NS) * 1e-9)


def road_map():
    xs = np.arange(-30.0, 150)
    borders = [MAP_FROM_ROAD.apply(np.column_stack([xs, 0 * xs + y, 0 * xs])) for y in LINES]
    marks = list(LINES.values())
    lines = [MapLine(id, points, np.full(len(xs), 0.9), marks[id]) for id, points in enumerate(borders)]
    lanes = [Lanelet(id, *borders[id : id + 2], left_marking=marks[id], right_marking=marks[id + 1]) for id in range(3)]
    surface = Surface.fit(borders[1][:, :2], np.vstack(borders), np.full(4 * len(xs), 0.01))
    return VectorMap(tuple(lines), tuple(lanes), surface, ("first",))


def draw(camera, stamp_ns, lead_colour):
    picture, time_s = np.full((LENS.height, LENS.width, 3), 90, np.uint8), (stamp_ns - START_NS) * 1e-9
    ground = camera.ground_points(np.dstack(np.meshgrid(np.arange(LENS.width), np.arange(LENS.height))))
    picture[(np.abs(ground[..., 1:] - list(LINES)) < 0.15).any(axis=-1)] = 230
    for (x, y), colour in ((PARKED_M, BLUE), ((LEAD_M + LEAD_MPS * time_s, 0), lead_colour)):
        corners = np.add(list(product((-2.0, 2.0), (-0.85, 0.85), (0, 1.45))), (x - SPEED_MPS * time_s, y, 0))
        if camera is FRONT:
            fill(picture, cv2.convexHull(camera.project(corners).astype(np.float32))[:, 0], colour)
    return picture


def detect(picture):
    boxes = (cv2.boundingRect(cv2.inRange(picture, np.subtract(each, 60), np.add(each, 60))) for each in (RED, BLUE))
    return [Detection("car", 0.95, (x - 0.5, y - 0.5, x + w - 0.5, y + h - 0.5)) for x, y, w, h in boxes if w]


def label(detector, drive, folder):
    """The car's place grows doubtful from 1.6 s, and is lost at 2.2 s."""
    stamps_ns = START_NS + np.arange(0, 2500, 10) * 10**6
    track = PoseTrack.of(stamps_ns, list(map(map_from_base, stamps_ns)))
    location = Location(track, np.interp(stamps_ns - START_NS, [1.4e9, 2.2e9], [1, 0]))
    return Labeller(road_map(), location, detector, folder).label(Drive(drive), 5)


@pytest.fixture(scope="session")
def scene(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / '<img src=x onerror="document.title=1">&amp; $data é <' / "script>"
    path.parent.mkdir()
    with closing(SensorBag(path.with_name("bag"), FRONT.name)) as bag:
        for index in range(FRAMES):
            stamp_ns, colour = START_NS + index * PERIOD_NS, GREY if index in UNDETECTED else RED
            odometry = Odometry(stamp_ns, map_from_base(stamp_ns), SPEED_MPS)
            bag.add_inputs(Frame(stamp_ns, draw(FRONT, stamp_ns, colour)), FRONT, [odometry])
            bag.add_other_camera(Frame(stamp_ns + LEFT_LAG_NS, draw(LEFT, stamp_ns, colour)), LEFT)
    path.with_name("bag").rename(path)

    def labelled(out, detector=detect):
        (outcome,) = run_jobs(partial(label, detector), [path], out / "drives")
        assert not outcome.error
        publish(out)
        return outcome

    out = tmp_path_factory.mktemp("labels")
    return SimpleNamespace(
        bag=path, out=out, summary=labelled(out).summary, labelled=labelled, map_from_road=MAP_FROM_ROAD
    )


@pytest.fixture
def out(scene, tmp_path):
    """A label folder of the test's own, with a name that a URL has to escape."""
    return shutil.copytree(scene.out, tmp_path / "labels #1 <b>50%")
