from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import binary_dilation, binary_erosion

from drive_sim.cameras import Conditions, SimulatedRig
from drive_sim.samples import SampleSettings, batches
from drive_sim.truth import DenseTruth, Semantic, VoxelGrid, boxes, lane_graph, lane_lines
from drive_sim.world import Look, build_world
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.pose import Pose
from lanestack_core.raw import demosaic

LENSES = {
    "pinhole": Lens(400, 300, 300, 310, 205, 140),
    "barrel": Lens(400, 300, 280, 280, 195, 150, "plumb_bob", (-0.3, 0.09, 0.002, -0.003, -0.01)),
    "rational": Lens(400, 300, 280, 280, 200, 150, "rational_polynomial", (0.5, 0.05, 0, 0, 0, 0.85, 0.15, 0.01)),
    "fisheye": Lens(400, 300, 140, 140, 200, 150, "equidistant", (0.03, -0.01, 0.002, 0)),
}
CAMERAS = [Camera(name, lens, mount(1.8, 0.2, 1.5, 0.03, 0.08, 0.1)) for name, lens in LENSES.items()]
each_camera = pytest.mark.parametrize("camera", CAMERAS, ids=list(LENSES))
OVERCAST = Conditions(weather="overcast")
GRID = VoxelGrid()


def steepest(street):
    return max(range(20, 230, 10), key=lambda station: abs(street.pose(station).rotation[2, 0]))


def green_light(street, camera, pose, actors=()):
    [frame] = SimulatedRig(street.world, [camera], OVERCAST).frames(0, 0.0, pose, actors)
    return demosaic(frame, camera.raw)[..., 1].astype(float)


def points_seen(camera, labels, chosen):
    v, u = np.nonzero(chosen)
    return camera.base_from_camera.apply(camera.lens.unproject(np.column_stack([u, v])) * labels.depth[chosen, None])


def cast(street, station):
    return [
        street.actor(1, "car", station + 14, speed=8, yaw_rate=0.2),
        street.actor(2, "truck", station + 22, 3.4, speed=5),
        street.actor(3, "bicycle", station + 8, -1.4, speed=4),
        street.actor(4, "pedestrian", station + 7, 2.5, speed=1),
    ]


@each_camera
def test_lane_lines_land_on_the_paint_on_a_slope(hill, camera):
    pose = hill.pose(steepest(hill))
    classes = DenseTruth(hill.world, [camera]).labels(0, pose).cameras[0].classes
    light, paint = green_light(hill, camera, pose), classes == Semantic.LANE_LINE

    lines = lane_lines(lane_graph(hill.world, pose, 0, reach_m=16))

    assert abs(pose.rotation[2, 0]) > 0.04
    on_lines = np.zeros_like(paint)
    for line in lines:
        pixels = line.pixels(camera)
        u, v = pixels[np.isfinite(pixels[:, 0])].round().astype(int).T
        on_lines[v, u] = True
        if line.marking == "solid" and abs(line.points[:, 1]).min() < 6:
            assert binary_dilation(paint, np.ones((3, 3)))[v, u].all()
    assert (on_lines & paint).sum() > 40
    assert np.median(light[on_lines & paint]) > 2 * np.median(light[classes == Semantic.ROAD])
    bright = light > 2.5 * np.median(light[classes == Semantic.ROAD])
    assert not (bright & binary_erosion(classes == Semantic.ROAD, np.ones((3, 3))))[160:].any()


@each_camera
def test_depth_puts_the_roads_pixels_on_the_worlds_ground(hill, camera):
    pose = hill.pose(steepest(hill))
    [labels] = DenseTruth(hill.world, [camera]).labels(0, pose).cameras

    points = pose.apply(points_seen(camera, labels, (labels.classes == Semantic.ROAD) & (labels.depth < 80)))[::20]

    heights, classes = hill.world.surface(points[:, :2])
    assert np.abs(points[:, 2] - heights).max() < 0.01
    assert (classes == Semantic.ROAD).mean() > 0.99
    assert np.array_equal(np.isinf(labels.depth), labels.classes == Semantic.NOTHING)


@each_camera
def test_boxes_fit_the_pixels_that_their_road_users_change(hill, camera):
    station = steepest(hill)
    pose, actors = hill.pose(station), cast(hill, station)
    truth = DenseTruth(hill.world, [camera]).labels(0, pose, actors)
    [labels] = truth.cameras

    before, after = green_light(hill, camera, pose), green_light(hill, camera, pose, actors)

    changed = np.abs(np.log((after + 50) / (before + 50))) > 0.2
    assert changed[labels.box_indices >= 0].mean() > 0.6
    assert (
        changed[(labels.classes == Semantic.NOTHING) & ~binary_dilation(labels.box_indices >= 0, iterations=8)].mean()
        < 0.01
    )
    for index, box in enumerate(truth.boxes[:4]):
        shown = labels.box_indices == index
        inside = box.base_from_box.inverse().apply(points_seen(camera, labels, shown)) / box.size
        assert labels.box_pixels[index] == shown.sum() > 20
        assert np.abs(inside).max() < 0.505
        assert np.ptp(inside[:, 2]) > 0.8
        assert set(labels.classes[shown]) == {Semantic[box.label.upper()]}


@each_camera
def test_what_a_pixel_shows_lies_in_an_occupied_voxel_that_is_seen(town, camera):
    truth = DenseTruth(town.world, [camera]).labels(0, town.pose(60), cast(town, 60))
    [labels] = truth.cameras

    stands = labels.classes >= Semantic.BUILDING
    voxels = GRID.indices(points_seen(camera, labels, stands))
    inside = ((voxels >= 0) & (voxels < GRID.shape)).all(axis=1)

    at = tuple(voxels[inside].T)
    assert (truth.occupancy[at] >= Semantic.BUILDING).mean() > 0.999
    assert (truth.occupancy[at] == labels.classes[stands][inside]).mean() > 0.93
    assert labels.seen_voxels[at].mean() > 0.995
    assert not labels.seen_voxels[:100].any()
    assert (truth.occupancy == Semantic.NOTHING).mean() > 0.6


def test_voxels_carry_the_velocity_of_what_fills_them_and_the_grounds_height(hill):
    station = steepest(hill)
    pose, [car, *_] = hill.pose(station), cast(hill, station)

    truth = DenseTruth(hill.world, CAMERAS[:1], scale=0.1).labels(0, pose, [car])

    box, filled = truth.boxes[0], truth.occupancy == Semantic.CAR
    arms = GRID.centres()[filled] - box.base_from_box.translation
    assert (np.abs(arms @ box.base_from_box.rotation) < box.size / 2 + 0.45).all()
    rise = box.base_from_box.rotation[:, 2] * car.height / 2
    assert filled.sum() * GRID.size_m**3 > 0.7 * box.size.prod()
    assert np.linalg.norm(box.velocity) == pytest.approx(8)
    assert truth.flow[filled] == pytest.approx(
        (box.velocity + np.cross(0.2 * pose.rotation[2], arms + rise))[:, :2], abs=1e-3
    )
    assert not truth.flow[~filled].any()

    road = truth.ground_class == Semantic.ROAD
    points = np.column_stack([GRID.centres()[..., 0, :2][road], truth.ground_height[road]])
    heights, on_road = hill.world.ground(pose.apply(points)[:, :2])
    assert np.quantile(np.abs(pose.apply(points)[:, 2] - heights), 0.999) < 0.001
    assert on_road.mean() > 0.999
    level = points[np.abs(points[:, 2]) < 2]
    assert np.isin(truth.occupancy[tuple(GRID.indices(level).T)], (Semantic.ROAD, Semantic.CAR)).mean() > 0.98


def test_a_truck_hides_a_car_from_the_camera_behind_it_but_not_from_one_above(hill):
    pose, actors = hill.pose(60), [hill.actor(1, "truck", 72), hill.actor(2, "car", 84)]
    above, backwards = mount(24, 0, 9, pitch=1.5), mount(0, 0, 1.5, yaw=np.pi)
    cameras = [CAMERAS[0], *(replace(CAMERAS[0], base_from_camera=place) for place in (above, backwards))]

    truth = DenseTruth(hill.world, cameras).labels(0, pose, actors)

    ahead, overhead, behind = truth.cameras
    car = tuple(GRID.indices(truth.boxes[1].base_from_box.translation + np.array([0, 0, 0.6])))
    assert ahead.box_visibility[:2].tolist() == [1, 0]
    assert (ahead.box_pixels[1], ahead.seen_voxels[car]) == (0, False)
    assert overhead.box_visibility[1] == 1
    assert overhead.seen_voxels[car[0], car[1], car[2] :].any()
    assert not behind.box_visibility[:2].any()


def test_parked_cars_are_boxes_that_keep_their_ids(town):
    def parked(station):
        pose = town.pose(station)
        return {box.id: pose.apply(box.base_from_box.translation) for box in boxes(town.world, pose, [], 60)}

    first, later = parked(40), parked(70)

    assert len(both := first.keys() & later.keys()) > 2
    assert max(both) < 0
    assert all(np.allclose(first[id], later[id]) for id in both)
    drawn = DenseTruth(town.world, CAMERAS[:1], scale=0.1).labels(0, town.pose(40)).boxes
    assert [box.id for box in drawn[: len(first)]] == list(first)


def test_the_local_graph_is_closed_and_its_lines_come_once(town, hill):
    stop = next(lane for lane in town.lanes if lane.signal)
    pose = Pose.from_euler(*stop.centre[-1], yaw=0.7)

    local = lane_graph(town.world, pose, 0, reach_m=30)

    lanes = {lane.id: lane for lane in local.lanelets}
    assert lanes[stop.id].centre[-1] == pytest.approx([0, 0, 0], abs=1e-6)
    assert len(lanes[stop.id].successors) == len(stop.successors)
    for lane in local.lanelets:
        assert np.abs(lane.centre[:, :2]).max() <= 30
        assert (lane.id in local.signals) == (lane.control == "signal" or lane.signal is not None)
        if lane.kind == "road":
            assert all(np.allclose(lane.centre[-1], lanes[id].centre[0], atol=0.05) for id in lane.successors)
    lines = lane_lines(lane_graph(hill.world, hill.pose(150), 0, reach_m=40))
    across = np.sort([line.points[np.abs(line.points[:, 0]).argmin(), 1] for line in lines])
    assert len(lines) in (5, 6)
    assert np.diff(across).min() > 0.3
    assert all(np.ptp(line.points[:, 0]) > 70 for line in lines)


def test_labels_are_as_exact_a_hundred_kilometres_out(hill, tmp_path):
    shift = np.array([64 * 1600, -64 * 900, 0])
    lanes = [
        replace(lane, left=lane.left + shift, right=lane.right + shift) for lane in hill.world.lanelets_near(0, 0, 500)
    ]
    world, pose = build_world(lanes, tmp_path, Look(clutter=0)), Pose(translation=shift) @ hill.pose(60)

    [labels] = DenseTruth(world, CAMERAS[:1]).labels(0, pose).cameras

    points = pose.apply(points_seen(CAMERAS[0], labels, (labels.classes == Semantic.ROAD) & (labels.depth < 30)))[::20]
    assert np.abs(points[:, 2] - world.ground(points[:, :2])[0]).max() < 0.002


SETTINGS = SampleSettings(width=96, height=72, steps=2, takes=2, grid=VoxelGrid((-32, -32, -2.5), 1, (64, 64, 6)))


def test_a_batchs_labels_belong_to_its_own_rows_and_images():
    stream = batches(2, SETTINGS, [CAMERAS[:2], CAMERAS[2:]], seed=1, device="cpu")

    first, second, third = next(stream), next(stream), next(stream)

    assert (first.step, second.step, third.step) == (0, 1, 0)
    assert not second.world_from_base[0].equal(second.world_from_base[1])
    assert second.images.shape == (2, 2, 3, 72, 96)
    for row in range(2):
        moved = np.linalg.norm((second.world_from_base - first.world_from_base)[row, :3, 3])
        assert moved == pytest.approx(0.2 * first.motion[row, 0].item(), abs=0.15)
        for index, camera in enumerate(second.cameras[row]):
            depth, classes, owners = (
                each[row, index].numpy() for each in (second.depth, second.classes, second.box_indices)
            )
            rays = camera.lens.unproject(np.dstack(np.meshgrid(np.arange(96), np.arange(72))))
            points = camera.base_from_camera.apply(rays * np.minimum(depth, 1e4)[..., None])
            road = points[(classes == Semantic.ROAD) & (np.abs(points) < 30).all(-1)]
            x, y, _ = SETTINGS.grid.indices(road).T
            assert np.abs(second.ground_height[row].numpy()[x, y] - road[:, 2]).mean() < 0.03
            listed = (owners >= 0) & (owners < SETTINGS.boxes)
            box = second.boxes[row].numpy()[owners[listed]]
            assert (
                np.linalg.norm(points[listed] - box[:, :3], axis=1) < 0.51 * np.linalg.norm(box[:, 3:6], axis=1)
            ).all()
            assert np.array_equal(second.box_classes[row].numpy()[owners[listed]], classes[listed])
            assert set(second.box_visibility[row, index].nonzero().flatten().tolist()) <= set(owners[listed])
            assert 0.03 < second.images[row, index, 1].numpy()[classes == Semantic.ROAD].mean() < 0.3
        ours = second.lanes[row][second.lane_attributes[row, :, 0] == 0]
        assert ours[..., 1].abs()[ours[..., 0].abs() < 3].min() < 1


@pytest.mark.gpu
def test_the_gpu_gives_the_batch_that_the_cpu_gives():
    cpu, gpu = (next(batches(2, SETTINGS, workers=n, device=name)) for name, n in (("cpu", 0), ("cuda", 2)))

    for name, expected in vars(cpu).items():
        if hasattr(expected, "device"):
            found = getattr(gpu, name)
            assert found.is_cuda
            assert found.cpu().double().isclose(expected.double(), 0.01, 0.005, True).double().mean() > 0.99, name
