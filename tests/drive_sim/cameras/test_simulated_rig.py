import re
from dataclasses import replace
from pathlib import Path

import numba
import numpy as np
import pytest

from drive_sim.cameras import Conditions, SimulatedRig, default_rig, devices
from drive_sim.cameras.kernels import light, sensor, trace, veil
from drive_sim.cameras.optics import camera_of, scaled
from drive_sim.truth import DenseTruth, Semantic, lane_graph, lane_lines
from lane_perception.stage import LaneSettings, LaneStage
from lanestack_core.pose import Pose
from lanestack_core.raw import FULL_SCALE, demosaic, light_table
from lanestack_core.rig import RigCamera, RigLens, RigRaw, load_rig

FRONT = default_rig().front
SMALL = FRONT.model_copy(update={"lens": RigLens(**vars(scaled(FRONT.lens.lens(), 0.25)))})


def seen(street, conditions=None, actors=(), seed=0, station=60, camera=SMALL, time_s=0.0):
    rig = SimulatedRig(street.world, [camera], conditions, seed)
    return demosaic(rig.frames(0, time_s, street.pose(station), actors)[0], rig.cameras[0].raw) / FULL_SCALE


def test_the_default_rig_is_the_one_in_config():
    assert default_rig() == load_rig(Path(__file__).parents[3] / "config/rig-eight-cameras.yaml")


def test_a_seed_gives_the_same_frames_and_each_exposure_its_own_noise(town):
    def drive(seed):
        rig = SimulatedRig(town.world, [SMALL], Conditions.random(5), seed)
        return [rig.frames(stamp_ns, 0.0, town.pose(50))[0].pixels for stamp_ns in (1, 2)]

    first, again, other = drive(1), drive(1), drive(2)

    assert np.array_equal(first, again)
    assert not np.array_equal(first[0], other[0])
    assert 0 < np.abs(first[0] - first[1].astype(float)).mean() < 0.2 * first[0].mean()


def test_frames_have_each_cameras_size_and_a_bare_rig_is_a_dashcam(hill):
    odd = RigCamera(name="odd", lens=RigLens(width=101, height=75, fx=60, fy=60, cx=50, cy=37))
    rig = SimulatedRig(hill.world, [RigCamera(), odd], scale=0.2)

    frames = rig.frames(7, 0.0, hill.pose(50))

    assert [(f.stamp_ns, f.width, f.height) for f in frames] == [(7, 1280, 960), (7, 101, 75)]
    assert all(100 < np.median(frame.pixels[frame.height // 2 :]) < 800 for frame in frames)
    assert not rig.cameras[0].mount_assumed


@pytest.mark.parametrize(
    "raw",
    [
        RigRaw(pattern="bggr", bits=10, black_level=64),
        RigRaw(pattern="grbg", bits=12, alignment="high", black_level=200),
        RigRaw(pattern="gbrg", bits=16),
        RigRaw(bits=12, black_level=170, knees=((2048, 2048), (3040, 65536), (4095, 1048575))),
    ],
)
def test_any_raw_format_decodes_to_the_same_picture(town, raw):
    camera = SMALL.model_copy(update={"raw": raw})
    [frame] = SimulatedRig(town.world, [camera]).frames(0, 0.0, town.pose(60))

    ours, usual = (
        picture[120:].reshape(6, 20, 8, 40, 3).mean((1, 3)) for picture in (seen(town, camera=camera), seen(town))
    )

    assert frame.encoding == f"bayer_{raw.pattern or 'rggb'}16"
    unused = ~np.uint16((2**raw.bits - 1) << (16 - raw.bits if raw.alignment == "high" else 0))
    assert not (frame.pixels & unused).any()
    assert np.median(np.abs(ours / ours.mean() / (usual / usual.mean()) - 1)) < 0.02


def test_a_frame_without_its_sky_is_the_same_below(hill):
    whole, lower = (SimulatedRig(hill.world, [SMALL], sky=sky).frames(0, 0, hill.pose(60))[0] for sky in (0, 0.4))

    assert not lower.pixels[:96].any()
    assert np.abs(lower.pixels[120:] - whole.pixels[120:].astype(int)).max() <= 1


def test_the_exposure_holds_the_road_at_grey_and_the_night_is_noisier(hill):
    def level_and_noise(time_of_day):
        rig = SimulatedRig(hill.world, [SMALL], Conditions(time_of_day=time_of_day))
        a, b = (light_table(rig.cameras[0].raw)[rig.frames(n, 0, hill.pose(60))[0].pixels[120:]] for n in (0, 1))
        return a.mean() / FULL_SCALE, np.std(a - b.astype(float)) / a.mean()

    (day, day_noise), (night, night_noise) = level_and_noise("day"), level_and_noise("night")

    assert 0.04 < day < 0.2
    assert 0.04 < night < 0.2
    assert night_noise > 1.5 * day_noise


def test_the_exposure_takes_a_moment_to_follow(hill):
    rig, pose = SimulatedRig(hill.world, [SMALL], seed=1), hill.pose(60)
    skyward = pose @ Pose.from_euler(pitch=-0.8)
    rig.frames(0, 0.0, pose)

    at_once, later = (rig.frames(0, time_s, skyward)[0].pixels.mean() for time_s in (0.03, 3.0))

    assert at_once > 1.5 * later


def test_fog_hides_the_distance_and_dirt_part_of_the_view(hill):
    truck = hill.actor(1, "truck", 105)

    def contrast(conditions):
        return np.abs(seen(hill, conditions, [truck]) - seen(hill, conditions)).sum()

    assert contrast(Conditions(weather="fog", severity=1)) < 0.3 * contrast(Conditions(weather="overcast"))
    assert 0.2 < (seen(hill, Conditions(dirt=1)) < 0.6 * seen(hill))[:100, :, 0].mean() < 0.9


def test_a_car_shades_the_road_and_shows_red_when_it_brakes(hill):
    rolling = hill.actor(1, "car", 72, speed=10)
    classes = DenseTruth(hill.world, [SMALL]).labels(0, hill.pose(60), [rolling]).cameras[0].classes

    empty, free, braking = (seen(hill, actors=cars) for cars in ([], [rolling], [replace(rolling, acceleration=-3)]))

    assert ((free < 0.6 * empty).all(-1) & (classes == Semantic.ROAD)).sum() > 100
    blue, _, red = (braking - free)[classes == Semantic.CAR].T
    assert ((red > 0.2) & (blue < 0.1)).sum() > 50


def test_signals_shine_in_the_colour_of_the_truth(town):
    lane = next(lane for lane in town.lanes if lane.signal)
    station = round(sum(each.length_m for each in town.lanes[: town.lanes.index(lane) + 1])) - 22
    camera = replace(camera_of(FRONT), lens=scaled(FRONT.lens.lens(), 0.5))
    lamps = np.vstack(
        [
            tile.origin + tile.lamps["centre"][tile.lamps["lanelet"] == lane.id]
            for tile in town.world.tiles_near(*lane.centre[-1, :2], 50)
        ]
    )
    u, v = camera.project(town.pose(station).inverse().apply(lamps)).round().astype(int).T
    inside = (u >= 0) & (u < 640) & (v >= 0)

    for time_s, colour in ((lane.signal.green_from_s + 1, "green"), (lane.signal.green_from_s - 1, "red")):
        shown = seen(town, station=station, camera=camera, time_s=time_s)[v[inside], u[inside]]
        _, green, red = shown[shown.sum(1).argmax()]
        assert lane_graph(town.world, town.pose(station), time_s).signals[lane.id] == colour
        assert (green > 2 * red) if colour == "green" else (red > 2 * green)


def test_far_from_any_road_there_is_still_a_picture(hill):
    [frame] = SimulatedRig(hill.world, [SMALL]).frames(0, 0.0, Pose.from_euler(5000, 5000))

    assert frame.pixels[:100].mean() > frame.pixels[140:].mean() > 0


def test_a_road_user_that_is_not_finite_is_refused(hill):
    with pytest.raises(ValueError, match="not finite"):
        seen(hill, actors=[replace(hill.actor(1, "car", 70), z=np.nan)])


def test_the_starter_model_finds_our_lane_by_day_and_by_night_in_any_weather(hill):
    stage = LaneStage(LaneSettings(device="cpu"))
    cases = (("day", "clear"), ("low_sun", "clear"), ("day", "fog"), ("dusk", "rain"), ("night", "overcast"))
    for seed, (time_of_day, weather) in enumerate(cases):
        conditions, pose = Conditions(time_of_day=time_of_day, weather=weather), hill.pose(30 + 40 * seed)
        rig = SimulatedRig(hill.world, [FRONT], conditions, seed, scale=0.5, sky=0.4)
        [camera] = rig.cameras

        found = stage.process(rig.frames(0, 0.0, pose)[0], camera).lanes

        near = [
            line.points[np.abs(line.points[:, 0] - 12).argmin()] for line in lane_lines(lane_graph(hill.world, pose, 0))
        ]
        for u, v in camera.project(np.array(sorted(near, key=lambda point: abs(point[1]))[:2])):
            columns = [np.interp(v, *lane.points[lane.points[:, 1].argsort()].T[::-1]) for lane in found]
            assert np.abs(np.subtract(columns, u)).min() < 0.2 / 10 * camera.lens.fx, conditions


def test_no_kernel_computes_in_double_precision(hill, monkeypatch):
    calls = []
    monkeypatch.setattr(devices.Cpu, "run", lambda _, kernel, extent, *arguments: calls.append((kernel, arguments)))
    SimulatedRig(hill.world, [SMALL]).frames(0, 0.0, hill.pose(60))

    assert [kernel for kernel, _ in calls] == [light.draw, veil.pool, veil.scatter, sensor.mosaic]
    for kernel, arguments in calls:
        kernel.compile((numba.int64,) * 3 + tuple(map(numba.typeof, arguments)))
    for function in (*(kernel for kernel, _ in calls), trace.trace):
        for code in function.inspect_llvm().values():
            assert not re.findall(r"= (?:fadd|fsub|fmul|fdiv|call) [a-z ]*double.*", code), function


@pytest.mark.gpu
@pytest.mark.parametrize("conditions", [Conditions(), Conditions(time_of_day="night", weather="rain", dirt=0.5)])
def test_the_gpu_draws_what_the_cpu_draws(town, conditions):
    actors = [town.actor(1, "car", 75), town.actor(2, "pedestrian", 68, 2)]
    rigs = [
        SimulatedRig(town.world, default_rig().cameras, conditions, 1, name, 0.5) for name in ("cpu", "cuda", "cuda")
    ]

    cpu, gpu, again = (np.array([f.pixels for f in rig.frames(0, 0.0, town.pose(60), actors)], int) for rig in rigs)

    assert np.array_equal(gpu, again)
    assert (np.abs(gpu - cpu) <= 2 + 0.02 * cpu).mean() > 0.99
