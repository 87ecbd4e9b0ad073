"""Trips through one simulated world, recorded as a car would record them. The truth goes into a file of its own."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from data_engine.archive import load_archive, save_archive
from data_engine.odometry.pose_track import PoseTrack
from drive_sim.actor import Actor
from drive_sim.cameras import Conditions, SimulatedRig
from drive_sim.cameras.devices import DeviceName
from drive_sim.loop.motion_sensors import MotionNoise, MotionSensors
from drive_sim.maps import MapSpec, generate
from drive_sim.maps.spec import Road
from drive_sim.samples.tour import Tour
from drive_sim.traffic import TrafficSettings
from drive_sim.world import Look, World, build_world
from lanestack_cli.recording.bag import DriveBag
from lanestack_core.camera import Camera, mount
from lanestack_core.lens import Lens
from lanestack_core.rig import RigCamera

DASHCAM = Camera("front", Lens(640, 360, 500.0, 500.0, 319.5, 179.5), mount(1.8, 0, 1.4, pitch=0.05))
RUN_OUT_M = 60.0  # of road beyond the end of a trip, so that its last frames look like the others
_TICK_NS = 20_000_000
_SLOWEST_MPS = 3.0  # a trip that traffic holds to less than this, on average, is cut short
_SPEED_LIMITS_MPS: dict[Road, float] = {"urban": 13.9, "rural": 19.4, "highway": 25.0}
_TRUTH_VERSION = 1


@dataclass(frozen=True)
class TripPlan:
    """`lane` is the lanelet to begin in, `start_m` along it. Without one, the seed picks a lane at the road's start.

    The seed also draws the speed, the weaving, the traffic, the sun and the errors of the sensors.
    """

    seed: int
    conditions: Conditions = Conditions()  # noqa: RUF009 (frozen)
    lane: int | None = None
    start_m: float = 5.0
    distance_m: float = 150.0
    rate_hz: float = 5.0
    cameras: Sequence[Camera | RigCamera] = (DASHCAM,)
    scale: float = 1.0
    vehicles_per_km: float = 6.0
    noise: MotionNoise = MotionNoise()  # noqa: RUF009 (frozen)
    device: DeviceName = "cpu"


@dataclass(frozen=True, eq=False)
class TripTruth:
    """For scoring only. `track` is `world_from_base` at 50 Hz, and `actors` are those at each frame's stamp."""

    track: PoseTrack
    frame_stamps_ns: tuple[int, ...]
    actors: tuple[tuple[Actor, ...], ...]

    def save(self, path: Path) -> None:
        save_archive(path, self, _TRUTH_VERSION)

    @classmethod
    def load(cls, path: Path) -> TripTruth:
        return load_archive(path, cls, (PoseTrack, Actor), _TRUTH_VERSION, "a trip's truth")


def make_world(folder: Path, seed: int, road: Road = "rural", distance_m: float = 150.0) -> World:
    """A road with bends and hills, for trips of that distance in either direction."""
    spec = MapSpec(road=road, length_m=distance_m + 2 * RUN_OUT_M, speed_limit_mps=_SPEED_LIMITS_MPS[road])
    return build_world(generate(spec, seed), folder, Look(seed=seed))


def record_trip(world: World, plan: TripPlan, bag: Path) -> TripTruth:
    """Writes a rosbag2 of raw frames, calibration, noisy wheel odometry and a noisy IMU, and none of the truth."""
    traffic = TrafficSettings.model_validate({"vehicles_per_km": plan.vehicles_per_km})
    tour = Tour(world, traffic, plan.seed, plan.start_m, plan.lane)
    rig = SimulatedRig(world, plan.cameras, plan.conditions, plan.seed, plan.device, plan.scale)
    sensors, ticks_a_frame = MotionSensors(plan.noise, plan.seed), max(round(1e9 / _TICK_NS / plan.rate_hz), 1)
    poses, actors, driven_m = [], {}, 0.0
    with closing(DriveBag(bag, rig.cameras[0].name)) as recording:
        for tick in range(round(plan.distance_m / _SLOWEST_MPS * 1e9 / _TICK_NS) + 1):
            stamp_ns = tick * _TICK_NS
            odometry, imu = sensors.read(stamp_ns, tour.car)
            recording.add_odometry([odometry])
            recording.add_imu(imu)
            poses.append(tour.car.world_from_base)
            if tick % ticks_a_frame == 0:
                actors[stamp_ns] = tuple(tour.traffic.actors)
                front, *others = rig.frames(stamp_ns, tour.time_s, poses[-1], actors[stamp_ns])
                recording.add_inputs(front, rig.cameras[0], ())
                for frame, camera in zip(others, rig.cameras[1:], strict=True):
                    recording.add_other_camera(frame, camera)
                if driven_m >= plan.distance_m:
                    break
            tour.advance(_TICK_NS * 1e-9)
            driven_m += tour.car.speed * _TICK_NS * 1e-9
    track = PoseTrack.of([tick * _TICK_NS for tick in range(len(poses))], poses)
    return TripTruth(track, tuple(actors), tuple(actors.values()))
