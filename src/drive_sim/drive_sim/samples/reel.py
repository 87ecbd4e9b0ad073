"""One drive through a world of its own, laid out on the host and ready to be drawn."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from tempfile import TemporaryDirectory

import numpy as np

from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.geometry.block import Block
from drive_sim.cameras.geometry.scenery import Scenery, tiles_in_view
from drive_sim.cameras.imager import adaptation
from drive_sim.cameras.optics import set_mount
from drive_sim.cameras.stage import Moment
from drive_sim.generate.dice import Dice
from drive_sim.maps import MapSpec, generate
from drive_sim.maps.spec import FEATURES, Road
from drive_sim.samples.settings import SampleSettings
from drive_sim.samples.tables import box_tables, lane_tables
from drive_sim.samples.tour import Tour
from drive_sim.traffic import TrafficSettings
from drive_sim.truth.lanes import lane_graph
from drive_sim.world import Look, build_world
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.pose import Pose

_ROADS: dict[Road, float] = {"urban": 0.55, "rural": 0.28, "highway": 0.17}
_USUAL_SPEED_MPS = {"urban": 10, "rural": 18, "highway": 30}
_START_M = (40, 90)  # the road's beginning is out of the grid
_TRAFFIC = TrafficSettings(vehicles_per_km=(2, 35), cyclists_per_km=(0, 8), pedestrians_per_km=(0, 60))


@dataclass(frozen=True, eq=False)
class Reel:
    """`tables` holds arrays with a row for each of the `moments`."""

    cameras: list[Camera]
    conditions: Conditions
    air: Array
    block: Block
    moments: list[Moment]
    tables: dict[str, Array]


def record_reels(seed: int, cameras: Sequence[Camera], views: Array, settings: SampleSettings) -> list[Reel]:
    """The takes of one drive, which share its world and its traffic. `views` are those of `cameras`."""
    dice = Dice(f"reel {seed}")
    with TemporaryDirectory(prefix="lanestack-world-") as folder:
        look = Look(seed=seed, clutter=dice.uniform(0.4, 1.5), obstacles_in_lanes_per_km=dice.maybe(0.15, 0.5, 3))
        world = build_world(generate(_random_map(dice, settings), seed), folder, look)
        tour, instants, rows = Tour(world, _TRAFFIC, seed, dice.uniform(*_START_M)), [], []
        for _ in range(settings.steps):
            car, pose = tour.car, tour.car.world_from_base
            instants.append((tour.time_s, pose, tour.traffic.actors))
            motion = np.array([car.speed, car.acceleration, car.yaw_rate], np.float32)
            lanes = lane_tables(lane_graph(world, pose, tour.time_s, settings.grid.reach_m), settings)
            rows.append({"world_from_base": matrix(pose), "motion": motion, **lanes})
            tour.advance(settings.period_s)
        tiles = {tile.key: tile for _, pose, _ in instants for tile in tiles_in_view(world, pose.translation)}
        scenery = Scenery(world, list(tiles.values()))

    shots = [(scenery.snapshot(pose.translation, actors, time_s), pose) for time_s, pose, actors in instants]
    rows = [row | box_tables(each.bodies, pose, settings) for row, (each, pose) in zip(rows, shots, strict=True)]
    tables = {name: np.stack([row[name] for row in rows]) for name in rows[0]}

    def take(seed: int) -> Reel:
        conditions, moved = Conditions.random(seed), [_remounted(camera, dice, settings) for camera in cameras]
        air, own_views = Atmosphere.create(conditions, seed), views.copy()
        for view, camera in zip(own_views, moved, strict=True):
            set_mount(view, camera.base_from_camera)
            view["salt"] = dice.getrandbits(30)
        moments = [Moment.create(snapshot, air, own_views, pose, dice.getrandbits(30)) for snapshot, pose in shots]
        for moment in moments[1:]:
            moment.record["adaptation"] = adaptation(settings.period_s)
        return Reel(moved, conditions, air.record, scenery.block, moments, tables)

    return [take(dice.getrandbits(31)) for _ in range(settings.takes)]


def matrix(pose: Pose) -> Array:
    return np.block([[pose.rotation, pose.translation[:, None]], [np.eye(4)[3]]])


def _random_map(dice: Dice, settings: SampleSettings) -> MapSpec:
    road = dice.choices(list(_ROADS), list(_ROADS.values()))[0]
    return MapSpec(
        road=road,
        length_m=_START_M[1] + 100 + _USUAL_SPEED_MPS[road] * settings.steps * settings.period_s,
        curviness=dice.uniform(0, 1),
        max_slope=dice.uniform(0, 0.08),
        features=tuple(dice.sample(FEATURES[road], dice.randint(road == "urban", 2))),
        turns=("left", "straight", "right"),
        lead_in_m=dice.uniform(100, 140),
        feature_spacing_m=dice.uniform(60, 200),
    )


def _remounted(camera: Camera, dice: Dice, settings: SampleSettings) -> Camera:
    mount = camera.base_from_camera
    turn = Pose.from_euler(0, 0, 0, *(dice.gauss(0, math.radians(settings.mount_spread_deg)) for _ in range(3)))
    shift = [dice.gauss(0, settings.mount_spread_m) for _ in range(3)]
    return replace(camera, base_from_camera=Pose(turn.rotation @ mount.rotation, mount.translation + shift))
