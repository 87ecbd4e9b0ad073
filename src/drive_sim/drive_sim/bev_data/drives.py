"""One drive through a world of its own, with all that is true of it but needs no ray."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np

from bev_fusion.learned.lane_graph.navigation import NavigationMap
from bev_fusion.learned.layout import PATH_STEP_S, PATH_STEPS, Size
from bev_fusion.learned.ledger import Instant
from drive_sim.actor import Actor
from drive_sim.bev_data.casts import random_casts
from drive_sim.bev_data.satnav import satnav
from drive_sim.generate.dice import Dice
from drive_sim.loop.true_lanes import TrueLanes
from drive_sim.maps import MapSpec, generate
from drive_sim.maps.spec import FEATURES, Feature, Road
from drive_sim.samples.tour import Tour
from drive_sim.traffic import TrafficSettings
from drive_sim.world import Look, World, build_world
from lanestack_core.arrays import Array
from lanestack_core.errors import InputError
from lanestack_core.lane_graph import Lanelet
from lanestack_core.pose import Pose
from lanestack_core.scene import Lane

TICK_S = 0.1
_ROADS: dict[Road, float] = {"urban": 0.54, "rural": 0.33, "highway": 0.13}
_USUAL_SPEED_MPS = {"urban": 10, "rural": 18, "highway": 30}
_FUTURE_TICKS = round(PATH_STEP_S / TICK_S) * np.arange(1, PATH_STEPS + 1)
_SHORTEST_ROUTE_M = 120.0
_PAST_M, _BEFORE_M, _SLOWLY_BEFORE_M = 26.0, 60.0, 25.0  # a drive starts so far from the first choice on its way
_HALT_S, _SLOW_STARTS = 6.0, 0.3  # anywhere, as when it gives way in a junction


@dataclass(frozen=True, eq=False)
class Moment:
    """`instant` is by the car's odometry, in which `Drive.navigation` lies too."""

    tick: int
    time_s: float
    world_from_base: Pose
    instant: Instant
    actors: Sequence[Actor]
    lanes: tuple[Lane, ...]

    @property
    def odom_from_base(self) -> Pose:
        return Pose.from_euler(self.instant.x, self.instant.y, yaw=self.instant.yaw)


@dataclass(frozen=True, eq=False)
class Drive:
    world: World
    moments: list[Moment]
    navigation: NavigationMap
    places: list[dict[int, complex]]  # of the road users, at each tick

    def futures(self, moment: Moment, ids: Sequence[int]) -> Array:
        """(N, PATH_STEPS, 2) from where each is now, along the car's axes. NaN once it has left; a parked one stays."""
        now, later = self.places[moment.tick], [self.places[tick] for tick in moment.tick + _FUTURE_TICKS]
        moves = [[then.get(id, math.nan) - now[id] if id in now else 0 for then in later] for id in ids]
        turned = np.array(moves, complex).reshape(-1, PATH_STEPS, 1) * np.exp(-1j * moment.world_from_base.yaw)
        return np.asarray(turned.view(float))


@contextmanager
def open_drive(name: str, frames: int, ticks: int, size: Size) -> Iterator[Drive]:
    """All is drawn from `name`. Frames are so many `ticks` apart."""
    dice = Dice(f"bev drive {name}")
    seed, spec = dice.getrandbits(31), _random_map(dice, frames * ticks * TICK_S)
    look = Look(
        seed=seed,
        setting="urban" if spec.road == "rural" and dice.chance(0.25) else None,
        clutter=dice.uniform(0.3, 1.5),
        blind_corners=dice.chance(0.22),
        obstacles_in_lanes_per_km=dice.maybe(0.35, 2, 10),
    )
    with TemporaryDirectory(prefix="lanestack-world-") as folder:
        lanelets = list(generate(spec, seed))
        world = build_world(lanelets, folder, look)
        pace = max(dice.uniform(-0.3, 0.5), 0) if dice.chance(_SLOW_STARTS) else 1.0
        start = _random_start(dice, world, lanelets, _BEFORE_M if pace == 1 else _SLOWLY_BEFORE_M, seed)
        tour = _tour(world, random_casts(dice, spec, _speed_mps(spec)), seed, *start, pace)
        moments, places = _drive(tour, TrueLanes(world, 1.5 * size.reach_m), dice, frames, ticks)
        odom_from_world = _level(moments[0].world_from_base).inverse()
        yield Drive(world, moments, satnav(world, tour.route.ids, odom_from_world, seed, lanelets), places)


def _drive(
    tour: Tour, lanes: TrueLanes, dice: Dice, frames: int, ticks: int
) -> tuple[list[Moment], list[dict[int, complex]]]:
    """The cameras stray further from the lane than the car that the traffic sees, as they would in a change of lane."""
    stray_m, per_m, phase = dice.maybe(0.25, 0.5, 2), math.tau / dice.uniform(60, 140), dice.uniform(0, math.tau)
    scale, drift, odom_from_base, driven_m = dice.gauss(1, 0.01), dice.gauss(0, 1e-4), Pose(), 0.0
    halts_s = dice.uniform(-1, 1) if dice.chance(0.7 if tour.car.speed < 2 else 0.15) else math.inf
    moments: list[Moment] = []
    places = []
    for tick in range((frames - 1) * ticks + _FUTURE_TICKS[-1] + 1):
        car, actors = tour.car, tour.traffic.actors
        places.append({actor.id: complex(actor.x, actor.y) for actor in actors})
        if tick % ticks == 0 and len(moments) < frames:
            angle = phase + per_m * driven_m
            pose = car.world_from_base @ Pose.from_euler(
                y=stray_m * math.sin(angle), yaw=stray_m * per_m * math.cos(angle)
            )
            if moments:
                step = _level(moments[-1].world_from_base).inverse() @ _level(pose)
                x, y, _ = step.translation * scale
                odom_from_base = odom_from_base @ Pose.from_euler(x, y, yaw=step.yaw + drift * x)
            motion = car.speed * scale, car.acceleration, car.yaw_rate
            instant = Instant(tick * TICK_S, *odom_from_base.translation[:2].tolist(), odom_from_base.yaw, *motion)  # type: ignore[call-arg]
            around = lanes.around(pose.translation[0], pose.translation[1], pose.yaw, tour.time_s)
            moments.append(Moment(tick, tour.time_s, pose, instant, actors, around))
        tour.advance(TICK_S, halts=0 <= tour.time_s - halts_s < _HALT_S)
        driven_m += car.speed * TICK_S
    return moments, places


def _level(pose: Pose) -> Pose:
    return Pose.from_euler(pose.translation[0], pose.translation[1], yaw=pose.yaw)


def _random_map(dice: Dice, duration_s: float) -> MapSpec:
    road = dice.choices(list(_ROADS), list(_ROADS.values()))[0]
    choices: list[Feature] = [*FEATURES[road], *["crossroads"] * 2 * (road != "highway")]  # type: ignore[list-item]
    features, lanes, lead_in_m = [dice.choice(choices)] * dice.chance(0.85), None, dice.uniform(25, 110)
    if road != "urban" and dice.chance(0.27):
        features, lanes, lead_in_m = ["lane_end"], dice.choice([2, 2, 3]), lead_in_m + _SHORTEST_ROUTE_M
    return MapSpec(
        road=road,
        length_m=lead_in_m + 130 + _USUAL_SPEED_MPS[road] * duration_s,
        lanes=lanes,
        speed_limit_mps=dice.uniform(10, 20) if road != "urban" and dice.chance(0.5) else None,
        curviness=dice.uniform(0, 1),
        max_slope=dice.uniform(0, 0.08),
        features=tuple(features),
        controls=("signal", "protected_signal", "stop", "priority", "priority"),
        green_s=(4, 14),
        turns=("left", "straight", "right"),
        lead_in_m=lead_in_m,
        feature_spacing_m=100,
    )


def _speed_mps(spec: MapSpec) -> float:
    return spec.speed_limit_mps or _USUAL_SPEED_MPS[spec.road]


def _random_start(dice: Dice, world: World, lanelets: list[Lanelet], before_m: float, seed: int) -> tuple[int, float]:
    """A lane where the map begins, be it a side road or a ramp, and a station near its first choice."""
    entries = [each.id for each in lanelets if each.kind == "road" and not each.predecessors]
    routes = [[world.lanelet(id) for id in world.route(seed, 2000, entry)] for entry in entries]
    routes = [route for route in routes if sum(each.length_m for each in route) > _SHORTEST_ROUTE_M] or routes
    route = max(dice.choices(routes, k=2), key=lambda route: any(each.turn in ("left", "right") for each in route))
    ends_m = np.cumsum([each.length_m for each in route])
    goes_on = {each.id for each in lanelets if each.successors}
    ending = [each for each in lanelets if not each.successors and each.left_neighbour in goes_on]
    at_an_end = {id for each in ending for id in (each.id, each.left_neighbour)}
    marked = (
        each.control != "none" or len(each.successors) > 1 or len(after.predecessors) > 1 or each.id in at_an_end
        for each, after in zip(route, [*route[1:], route[-1]], strict=True)
    )
    first_m = next((end_m for end_m, is_marked in zip(ends_m, marked, strict=True) if is_marked), ends_m[-1] / 2)
    spans_m = [(_PAST_M / 2, before_m + _PAST_M / 2)] if ending else [(-_PAST_M, 0), (0, before_m), (0, before_m)]
    return route[0].id, max(first_m - dice.uniform(*dice.choice(spans_m)), dice.uniform(5, 20))


def _tour(world: World, casts: list[TrafficSettings], seed: int, start: int, start_m: float, pace: float) -> Tour:
    for cast in casts[:-1]:
        with suppress(InputError):
            return Tour(world, cast, seed, start_m, start, pace)
    return Tour(world, casts[-1], seed, start_m, start, pace)
