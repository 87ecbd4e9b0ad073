"""The fusion stage and the planner, with given percepts in the network's place."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

from bev_fusion.learned import fusion
from bev_fusion.learned.grids import occupancy_grid
from bev_fusion.learned.lane_graph.decoding import decode
from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.layout import Size, Voxel
from bev_fusion.learned.markers import voxel_markers
from bev_fusion.learned.percept import Percept
from bev_fusion.learned.road_users import road_users
from bev_fusion.stage import FusionSettings, FusionStage
from lanestack_core.camera import Camera
from lanestack_core.frame import Frame
from lanestack_core.lanes import Lane as SeenLane
from lanestack_core.lanes import LaneSet
from lanestack_core.odometry import Odometry
from lanestack_core.pose import Pose
from lanestack_core.ros.typestore import as_sent
from lanestack_core.scene import DRIVABLE, NOT_DRIVABLE, Lane, RoadUser
from lanestack_core.vehicle import Vehicle
from planner.stage import PlannerSettings, PlannerStage

SIZE, SPEED_MPS = Size(), 8.0
CAMERA = replace(Camera.with_assumptions("front", 1280, 720), mount_assumed=False)
SHOTS = [(Frame(0, np.zeros((720, 1280, 3), np.uint8)), CAMERA)]
X, Y = np.moveaxis(SIZE.centres(0.5), 2, 0)


def car(x, y, score=0.9):
    """A row of the output `objects`. Its second path is the likeliest, and bends to the left."""
    paths = np.zeros((3, 6, 2))
    paths[1] = np.arange(1, 7)[:, None] * (SPEED_MPS / 2, 0.5)
    return [score, 0, x, y, 4.5, 1.8, 1.5, 1, 0, 1, 0, SPEED_MPS, 0, 0.2, 0.7, 0.1, *paths.ravel()]


@pytest.fixture
def run(monkeypatch, faultless):
    def run(lane_y=0.0, solid=None, is_user=False, cars=(), trusted=True, frames=3, fault="", shots=SHOTS):
        lanes = [Lane(1, np.array([(-70, lane_y), (0, lane_y), (70, lane_y)]), np.full(3, 1.75), (2,))]
        top_m = 0 * X if solid is None else 0.5 * solid
        surface = np.stack([np.abs(Y) < 4, 0 * X, 0 * X, 1 + 0 * X, top_m, is_user * top_m], dtype=np.float32)
        tokens = faultless(lanes, *Tokeniser(SIZE).tokenise(lanes), SIZE)
        percept = Percept.of(surface, *decode(*tokens), road_users(np.reshape(cars, (-1, 52))))

        class Given:
            def __init__(self, *_):
                self.warnings = []
                self.forget = self.start = lambda *_: None
                self.lanes, self.objects = lambda: (percept.points, percept.sentence), lambda: percept.objects
                self.finish = lambda: percept

        monkeypatch.setattr(fusion, "BevRuntime", Given)
        stage = FusionStage(FusionSettings(bev_model="given", bev_trusted=trusted))
        ahead = np.arange(7.0, 45, 2)
        paint = tuple(
            SeenLane(0.9, CAMERA.project(np.column_stack([ahead, y + 0 * ahead, 0 * ahead]))) for y in (1.75, -1.75)
        )
        for frame in range(frames):
            stage.add_odometry(Odometry(frame * 10**8, Pose.from_euler(SPEED_MPS * frame / 10), SPEED_MPS))
            scene = stage.process(LaneSet(frame * 10**8, CAMERA, paint, fault), shots)
        return stage, scene

    return run


def test_an_obstacle_of_no_known_class_stops_the_car(run):
    ends_m = []
    for solid in (None, (np.abs(X - 30) < 0.5) & (np.abs(Y) < 1.5)):
        plan = PlannerStage(PlannerSettings(), Vehicle()).process(run(solid=solid)[1])
        ends_m.append(plan.x.max())
    assert ends_m[0] > 35
    assert ends_m[1] < 29.5 - Vehicle().front_m


def test_a_road_user_is_an_object_or_else_an_obstacle(run):
    solid = (np.abs(X - 15) < 2.5) & (np.abs(Y - 3) < 1)
    _, scene = run(solid=solid, is_user=True, cars=[car(15, 3), car(16, 3, 0.6), car(30, 0, 0.2)])
    (user,) = scene.objects
    assert (user.label, round(user.x), scene.occupancy.cells.max()) == ("car", 15, 0)
    np.testing.assert_allclose(user.paths[0].points[-1] - user.paths[0].points[0], (24, 3), atol=0.3)
    assert run(solid=solid, is_user=True)[1].occupancy.cells[106, 130] == 5
    assert scene.drivable.cells[[100, 112], 130].tolist() == [DRIVABLE, NOT_DRIVABLE]


@pytest.mark.parametrize("seed", range(5))
def test_a_blob_of_road_users_cells_is_cleared_whole_or_not_at_all(seed):
    dice = np.random.default_rng(seed)
    solid, (x, y, yaw) = (dice.random(X.shape) < 0.3) & (X > 4), dice.uniform((8, -15, -3), (20, 15, 3))
    surface = np.stack([0 * X, 0 * X, 0 * X, 1 + 0 * X, solid, solid]).astype(np.float32)
    cells = occupancy_grid(Percept.of(surface, None, [], []), [RoadUser(1, "truck", x, y, yaw, 12, 2.5, 3)]).cells.T

    local = (X - x + 1j * (Y - y)) * np.exp(-1j * yaw)
    explains = ((abs(local.real) < 6 + 1.75) & (abs(local.imag) < 1.25 + 1.75)) | (np.maximum(abs(X), abs(Y)) > 25)
    blobs, _ = ndimage.label(solid, np.ones((3, 3)))
    np.testing.assert_array_equal(cells, 10 * (solid & ~np.isin(blobs, blobs[explains])))


@pytest.mark.parametrize("yaw", np.linspace(-3, 3, 7))
def test_a_vehicles_axis_is_exact_where_its_heading_is_rough_and_a_spoiled_row_hides_nobody(yaw):
    row, spoiled = car(10, 2, 0.6), car(10, 2)
    row[7:11], spoiled[-1] = (np.cos(yaw + 1), np.sin(yaw + 1), np.cos(2 * yaw), np.sin(2 * yaw)), np.nan
    (user,) = road_users(np.array([spoiled, row], np.float32))
    assert (user.yaw, user.confidence) == pytest.approx((yaw, 0.6), abs=1e-5)
    assert [each.probability for each in user.paths] == pytest.approx([0.7, 0.2, 0.1])


def test_a_model_that_is_not_trusted_gives_lanes_only_where_the_lines_confirm_them(run):
    wall = np.abs(X - 30) < 0.5
    stage, scene = run(lane_y=0.3, solid=wall, trusted=False, frames=12)
    (lane,) = scene.lanes
    assert (scene.occupancy, stage.warnings) == (None, [])
    assert abs(np.interp(10, *lane.centre.T)) < 0.15
    stage, scene = run(lane_y=1.5, solid=wall, trusted=False, frames=12)
    assert (scene.lanes, len(scene.lines), "do not confirm" in stage.warnings[0]) == ((), 2, True)


def test_without_frames_the_scene_is_geometric_and_with_a_blind_front_camera_it_has_no_road(run):
    stage, scene = run(shots=[])
    assert (scene.lanes, len(scene.lines), stage.warnings) == ((), 2, ["the BEV model has no frames"])
    _, scene = run(fault="blinded", frames=8, shots=[*SHOTS, (SHOTS[0][0], replace(CAMERA, name="rear"))])
    assert (scene.lanes, scene.lines) == ((), ())


def test_a_late_frame_gets_the_lanes_and_obstacles_from_where_the_car_was(run):
    stage, scene = run(solid=np.abs(X - 30) < 0.5, frames=5)
    late = stage.process(LaneSet(15 * 10**7, CAMERA, ()), SHOTS)
    np.testing.assert_allclose(late.lanes[0].centre - scene.lanes[0].centre - (2, 0), 0, atol=1e-6)
    assert [each.occupancy.cells[100].argmax() for each in (scene, late)] == [159, 163]


def test_rviz_gets_the_outer_voxels_and_their_flow():
    classes, flow = np.zeros((20, 20, 16), np.uint8), np.zeros((20, 20, 16, 2))
    classes[:, :, 5], classes[12:15, 9:12, 6:9], flow[12:15, 9:12, 6:9, 0] = Voxel.ROAD, Voxel.CAR, 10
    _, cubes, arrows = as_sent("voxel_markers", voxel_markers(0, classes, flow)).markers
    assert (cubes.ns, len(cubes.points), len(arrows.points)) == ("voxels/car", 26, 18)
    assert min((each.x, each.y, each.z) for each in cubes.points) == (1.25, -0.25, 0.5)
