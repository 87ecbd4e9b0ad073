"""Road users over a whole drive. Each instant's estimate also uses what was seen after it."""

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bev_fusion.objects.builds import WALKER, kind_of
from bev_fusion.objects.lifting import lift
from bev_fusion.objects.matching import match
from bev_fusion.objects.motion import POSITION, VELOCITY
from bev_fusion.objects.sighting import Sighting, from_box
from bev_fusion.objects.track import Track
from bev_fusion.objects.trail import Place
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import Detection

Box = tuple[float, float, float, float]

_RANGE_M = 80.0
_LONGEST_GAP_S = 2.5
_FEWEST_INSTANTS = 3
_STARTING_SCORE = 0.5
_UNKNOWN = np.diag([1e6, 1e6, 1e3, 1e3])  # the variances of a position and a velocity before any sighting
_PARKED_MISFIT, _CRAWL_MPS = 4.0, 0.5
_RANGE_ERROR = 0.3  # twice the usual. A range that is so far off gives a parked car this share of our own speed
_GAP_HALF_LIFE_S = 1.0


@dataclass(frozen=True, eq=False)
class Look:
    """What the detector found in one picture. `place` is the car's then, in the map."""

    instant: int
    place: Place
    camera: Camera
    detections: Sequence[Detection]


@dataclass(frozen=True, eq=False)
class History:
    """One road user, at every instant from its first sighting to its last, in the map's frame.

    `states` are (N, 4) positions and velocities. `boxes` are the detector's, by instant and camera.
    """

    id: int
    label: str
    size_m: tuple[float, float, float]
    moving: bool
    instants: range
    states: Array
    yaws: Array
    confidences: Array
    boxes: dict[tuple[int, str], Box]

    @cached_property
    def detected(self) -> set[int]:
        """The instants at which some camera saw it."""
        return {instant for instant, _ in self.boxes}


@dataclass(frozen=True, eq=False)
class _Seen:
    look: Look
    sighting: Sighting
    box: Box


def track_with_hindsight(looks: Iterable[Look], times_s: Array) -> list[History]:
    """`looks` are in the order of time, and `times_s` has that of each instant."""
    lasting = [seen for seen in _associate(looks) if len({each.look.instant for each in seen}) >= _FEWEST_INSTANTS]
    return [_history(number, seen, times_s) for number, seen in enumerate(lasting, 1)]


def _associate(looks: Iterable[Look]) -> Iterable[list[_Seen]]:
    """As on the vehicle, but a track waits longer, since nobody has to steer by it meanwhile."""
    seen: dict[Track, list[_Seen]] = {}
    alive: list[Track] = []
    for look in looks:
        alive = [track for track in alive if look.place.time_s - track.motion.time_s <= _LONGEST_GAP_S]
        near = [each for each in lift(look.detections, look.camera) if math.hypot(each.user.x, each.user.y) < _RANGE_M]
        sightings = [from_box(each, look.place, look.camera) for each in near]
        owners = match(alive, sightings)
        for index, sighting in enumerate(sightings):
            if index in owners:
                owners[index].add(sighting)
            elif sighting.user.confidence >= _STARTING_SCORE:
                owners[index] = Track(len(seen), sighting)
                alive.append(owners[index])
            else:
                continue
            seen.setdefault(owners[index], []).append(_Seen(look, sighting, near[index].box))
    return seen.values()


def _history(number: int, seen: list[_Seen], times_s: Array) -> History:
    sightings, instants = [each.sighting for each in seen], range(seen[0].look.instant, seen[-1].look.instant + 1)
    times_s, steps = times_s[instants.start : instants.stop], [each.look.instant - instants.start for each in seen]
    label = Counter(each.user.label for each in sightings).most_common(1)[0][0]
    whole = [each.user for each in sightings if each.is_whole] or [each.user for each in sightings]
    length, width, height = np.median([(user.length, user.width, user.height) for user in whole], axis=0).tolist()

    states = _smoothed(sightings, steps, times_s, kind_of(label).agility[0] ** 2)
    is_walker = kind_of(label) is WALKER  # whose pace is within the error of a passing car's estimate
    spot = None if is_walker else _standing_place(sightings, states[:, VELOCITY])
    if spot is not None:
        states[:, POSITION], states[:, VELOCITY] = spot, 0
    unseen_s = np.abs(times_s[:, None] - times_s[np.unique(steps)]).min(axis=1)
    score = np.mean([each.user.confidence for each in sightings]) * (1 - 0.5 ** len(set(steps)))
    return History(
        number,
        label,
        (length, width, height),
        spot is None,
        instants,
        states,
        _yaws(sightings, states[:, VELOCITY], _CRAWL_MPS if is_walker else 4 * _CRAWL_MPS),
        score * 0.5 ** (unseen_s / _GAP_HALF_LIFE_S),
        {(each.look.instant, each.look.camera.name): each.box for each in seen},
    )


def _smoothed(sightings: Sequence[Sighting], steps: Sequence[int], times_s: Array, agility: float) -> Array:
    """Rauch, Tung and Striebel's smoother, at a nearly constant velocity. Each sighting is of its step."""
    by_step: list[list[Sighting]] = [[] for _ in times_s]
    for step, sighting in zip(steps, sightings, strict=True):
        by_step[step].append(sighting)
    mean, covariance = np.concatenate([sightings[0].measured, [0, 0]]), _UNKNOWN
    filtered, predicted, gains = [], [], []
    for passed_s, now in zip(np.diff(times_s, prepend=times_s[0]), by_step, strict=True):
        carry = np.kron([[1, passed_s], [0, 1]], np.eye(2))
        noise = agility * np.kron([[passed_s**3 / 3, passed_s**2 / 2], [passed_s**2 / 2, passed_s]], np.eye(2))
        shared = carry @ covariance
        mean, covariance = carry @ mean, shared @ carry.T + noise
        predicted.append(mean)
        gains.append(np.linalg.solve(covariance, shared).T)
        for sighting in now:
            gain = np.linalg.solve(covariance[POSITION, POSITION] + sighting.noise, covariance[POSITION]).T
            mean, covariance = (
                mean + gain @ (sighting.measured - mean[POSITION]),
                covariance - gain @ covariance[POSITION],
            )
        filtered.append(mean)
    states = np.array(filtered)
    for step in reversed(range(len(states) - 1)):
        states[step] += gains[step + 1] @ (states[step + 1] - predicted[step + 1])
    return states


def _standing_place(sightings: Sequence[Sighting], velocities: Array) -> Array | None:
    """Where it stood throughout, if one place explains every sighting and its speed is no more than error."""
    places, weights = (
        np.array([each.measured for each in sightings]),
        np.linalg.inv([each.spread for each in sightings]),
    )
    spot = np.linalg.solve(weights.sum(axis=0), np.einsum("nij,nj->i", weights, places))
    misfit = np.einsum("ni,nij,nj->n", places - spot, weights, places - spot).mean()
    doubt_mps = _CRAWL_MPS + _RANGE_ERROR * np.mean([abs(each.place.speed_mps) for each in sightings])
    return spot if misfit <= _PARKED_MISFIT and np.hypot(*velocities.mean(axis=0)) <= doubt_mps else None


def _yaws(sightings: Sequence[Sighting], velocities: Array, facing_mps: float) -> Array:
    """The way that it goes, or went or will go when it is slow. Failing that, the boxes' axis, the way that we face."""
    fast = np.flatnonzero(np.hypot(*velocities.T) > facing_mps)
    if len(fast):
        return np.asarray(np.interp(np.arange(len(velocities)), fast, np.unwrap(np.angle(velocities[fast] @ (1, 1j)))))
    axis, ours = sum(cmath.exp(2j * (each.user.yaw + each.place.yaw)) for each in sightings), sightings[0].place.yaw
    return np.full(len(velocities), ours + math.remainder(cmath.phase(axis) / 2 - ours, math.pi))
