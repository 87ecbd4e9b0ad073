"""The baseline: a Frenet lattice in NumPy, as commonly written. Others keep their velocity, and nothing is hidden."""

import numpy as np

from lanestack_core import polyline
from lanestack_core.arrays import Array
from lanestack_core.scene import Lane, Scene
from lanestack_core.vehicle import Vehicle
from planner.motion import TIMES_S

_STATIONS_M = np.arange(-10.0, 250.0)
_OFFSETS, _SPEEDS, _SECONDS = (
    np.array([-1, -0.5, -0.2, 0, 0.2, 0.5, 1]),
    np.linspace(0, 1, 12),
    np.array([2, 3, 4.5, 6]),
)
SAMPLES = len(_OFFSETS) * len(_SPEEDS) * len(_SECONDS)

_UNSIGNED_MPS, _CLEARANCE_M, _SHORTEST_M = 12.0, 0.2, 10.0


def plan_on_a_lattice(scene: Scene, vehicle: Vehicle) -> Array | None:
    """(N, 2) places of the rear axle at TIMES_S, or None if no sample is feasible and clear."""
    chain = _chain(scene)
    if not chain:
        return None
    centre = polyline.cleaned(np.concatenate([lane.centre for lane in chain]))
    here_m, offset_m = polyline.locate(centre, np.zeros(2))
    reference = polyline.points_at(centre, here_m + _STATIONS_M) @ (1, 1j)
    heading = np.unwrap(np.angle(np.gradient(reference)))
    limit_mps = chain[0].speed_limit_mps if chain[0].speed_limit_mps < np.inf else _UNSIGNED_MPS
    lane_m = 2 * chain[0].half_width_m[0]
    ends_m, ends_mps, seconds = (
        each.reshape(-1, 1) for each in np.meshgrid(_OFFSETS * lane_m, _SPEEDS * limit_mps, _SECONDS)
    )

    # A quartic in time along the lane, and a quintic in distance across it.
    speed, share = scene.ego.speed_mps, np.minimum(TIMES_S / seconds, 1)
    gain = ends_mps - speed
    s = speed * TIMES_S + gain * (seconds * (share**3 - share**4 / 2) + np.maximum(TIMES_S - seconds, 0))
    v, a = speed + gain * share**2 * (3 - 2 * share), 6 * gain / seconds * share * (1 - share)
    length_m = np.maximum((speed + ends_mps) / 2 * seconds, _SHORTEST_M)
    u, shift_m = np.minimum(s / length_m, 1), ends_m - offset_m
    d = offset_m + shift_m * u**3 * (10 - 15 * u + 6 * u**2)
    along = np.interp(s, _STATIONS_M, heading)
    points = np.interp(s, _STATIONS_M, reference) + 1j * d * np.exp(1j * along)
    yaw = along + np.arctan(30 * shift_m / length_m * (u * (1 - u)) ** 2)
    cornering = v[:, 1:] * np.diff(yaw) / np.diff(TIMES_S)

    left_m, right_m = (
        lane_m * (0.25 + (each is not None)) for each in (chain[0].left_neighbour, chain[0].right_neighbour)
    )
    usable = (a.max(axis=1) <= vehicle.max_acceleration_mps2) & (a.min(axis=1) >= -vehicle.max_braking_mps2)
    usable &= np.abs(cornering).max(axis=1) <= vehicle.max_lateral_acceleration_mps2
    usable &= (ends_m[:, 0] <= left_m) & (ends_m[:, 0] >= -right_m)
    usable &= s[:, -1] + vehicle.front_m < _red_light_m(chain, float(here_m) + vehicle.front_m) - here_m
    usable[usable] = _are_clear(points[usable], np.exp(1j * yaw[usable]), scene, vehicle)
    cost = np.mean(a**2 + d**2 + 0.3 * (v - limit_mps) ** 2, axis=1) + np.mean(cornering**2, axis=1)
    return points[np.where(usable, cost, np.inf).argmin(), :, None].view(float) if usable.any() else None


def _chain(scene: Scene) -> list[Lane]:
    """The nearest lane that runs our way, of the route if that is as near, and those that follow it."""
    lanes = {lane.id: lane for lane in scene.lanes if lane.kind == "road"}

    def misfit_m(lane: Lane) -> float:
        row = min(int((apart_m := np.hypot(*lane.centre.T)).argmin()), len(lane.centre) - 2)
        return float(apart_m.min() + 99 * (lane.centre[row + 1, 0] < lane.centre[row, 0]) - (lane.id in scene.route))

    chain = sorted(lanes.values(), key=misfit_m)[:1]
    while chain and (onward := [lanes[id] for id in chain[-1].successors if id in lanes and lanes[id] not in chain]):
        chain.append(max(onward, key=lambda lane: lane.id in scene.route))
    return chain


def _red_light_m(chain: list[Lane], bumper_m: float) -> float:
    ends_m = np.cumsum([polyline.stations(lane.centre)[-1] for lane in chain])
    return float(ends_m[(ends_m > bumper_m) & [lane.signal == "red" for lane in chain]].min(initial=np.inf))


def _are_clear(axles: Array, facing: Array, scene: Scene, vehicle: Vehicle) -> Array:
    """For (K, N) poses. Circles pick the pairs of boxes for the separating axis test."""
    users = np.array([(u.x, u.y, u.vx, u.vy, u.yaw, u.length / 2, u.width / 2) for u in scene.objects]).reshape(-1, 7)
    x, y, vx, vy, yaw, long, wide = users.T
    length, width = vehicle.length_m / 2 + _CLEARANCE_M, vehicle.width_m / 2 + _CLEARANCE_M
    ours, theirs = (
        axles + facing * (vehicle.front_m - vehicle.length_m / 2),
        x + 1j * y + (vx + 1j * vy) * TIMES_S[:, None],
    )
    reach, middle = np.hypot(length, width) + np.hypot(long, wide), ours.sum(axis=0) / max(len(ours), 1)
    step, user = np.nonzero(
        np.abs(theirs - middle[:, None]) < reach + np.abs(ours - middle).max(axis=0, initial=0)[:, None]
    )
    sample, pair = np.nonzero(np.abs(theirs[step, user] - ours[:, step]) < reach[user])
    step, user = step[pair], user[pair]
    apart, own, other = theirs[step, user] - ours[sample, step], facing[sample, step], np.exp(1j * yaw)[user]
    from_us, from_them, turn, long, wide = apart / own, apart / other, other / own, long[user], wide[user]
    cos, sin = np.abs(turn.real), np.abs(turn.imag)
    hit = (np.abs(from_us.real) < length + long * cos + wide * sin) & (
        np.abs(from_us.imag) < width + long * sin + wide * cos
    )
    hit &= np.abs(from_them.real) < long + length * cos + width * sin
    hit &= np.abs(from_them.imag) < wide + length * sin + width * cos
    clear = np.bincount(sample[hit], minlength=len(ours)) == 0
    if (grid := scene.occupancy) and grid.cells.size:
        corners = ours[..., None] + facing[..., None] * (length + 1j * np.array([-width, width]))
        cells = (corners - complex(*grid.origin_m)) / grid.resolution_m
        rows, columns = cells.imag.clip(0, len(grid.cells) - 1), cells.real.clip(0, grid.cells.shape[1] - 1)
        clear &= (grid.cells[rows.astype(int), columns.astype(int)] <= 0).all(axis=(1, 2))
    return np.asarray(clear)
