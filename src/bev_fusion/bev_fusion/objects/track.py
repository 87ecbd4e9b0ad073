"""One road user over time: its motion, its shape, and what speaks for it."""

import cmath
import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bev_fusion.objects.builds import WALKER, kind_of
from bev_fusion.objects.motion import POSITION, VELOCITY, Motion, correct
from bev_fusion.objects.sighting import Origin, Sighting
from bev_fusion.objects.support import Support
from bev_fusion.objects.trail import Place, rotation
from lanestack_core.arrays import Array
from lanestack_core.scene import RoadUser

_SHAPE_GAIN: dict[Origin, float] = {"box": 0.25, "trusted": 0.4, "untrusted": 0.02}
_RANGE_ERROR = 0.15  # a box's range that is so far off gives a parked car this share of our own speed
_CRAWL_MPS = 0.5
_FACING_MPS = 2.0  # from this speed, it faces the way that it goes
_FIRST_MPS = 10.0, 1.0  # the error of the network's first speed, for one that rides and one that walks
_STILL_MPS, _STILL_SHARE, _STILL_PER_S = 0.3, 0.1, 0.015  # less than this, of our speed and of its range, is standing
_FRESH_S = 0.3  # for so long, the network's heading and paths are used


class Track:
    def __init__(self, number: int, first: Sighting) -> None:
        self.id, self.support = number, Support(first.place.time_s)
        self.label, self._size = first.user.label, (first.user.length, first.user.width, first.user.height)
        self._was_whole = False
        self._axis = 0j  # its phase is twice the yaw, since a box does not tell front from back
        self._votes: dict[str, float] = defaultdict(float)
        self._network: Sighting | None = None
        self._note(first)
        self.motion = Motion(first.place.time_s, *self._first_state(first), self._agility(first.place))

    def add(self, sighting: Sighting) -> None:
        add_all([self], [sighting])

    def heed(self, sighting: Sighting) -> Array:
        """All but the correction of its motion, for which it returns what was measured."""
        self._note(sighting)
        self.motion.agility = self._agility(sighting.place)
        if sighting.ray is not None and not sighting.is_whole:  # its height is known from when it was in full view
            return np.asarray(sighting.measured + sighting.ray * (self._size[2] / sighting.user.height - 1))
        return sighting.measured

    def seen_from(self, place: Place) -> RoadUser:
        """At that place's time, without paths."""
        back, (x, y, vx, vy) = cmath.rect(1, -place.yaw), self.motion.mean.tolist()
        velocity = complex(vx, vy) * back
        at = (complex(x, y) - complex(*place.position.tolist())) * back
        if self.support.is_trusted:
            doubt_mps = _STILL_SHARE * abs(place.speed_mps) + _STILL_PER_S * abs(at)
            velocity *= abs(velocity) > _STILL_MPS + doubt_mps * (kind_of(self.label) is not WALKER)
        else:
            left = rotation(place.yaw)[:, 1]
            velocity = _beyond_doubt(velocity, left @ self.motion.covariance[VELOCITY, VELOCITY] @ left, place)
        if network := self.fresh_network(place):
            yaw = network.user.yaw + network.place.yaw - place.yaw
        elif abs(velocity) > (_CRAWL_MPS if kind_of(self.label) is WALKER else _FACING_MPS):
            yaw = cmath.phase(velocity)
        else:
            yaw = self._yaw(place.yaw) - place.yaw
        at += velocity * (place.time_s - self.motion.time_s)
        box = at.real, at.imag, math.remainder(yaw, math.tau), *self._size
        return RoadUser(self.id, self.label, *box, velocity.real, velocity.imag, self.support.score)

    def fresh_network(self, place: Place) -> Sighting | None:
        """Image boxes outrank an untrusted network, where there are any."""
        network = self._network
        if not network or (network.origin == "untrusted" and self.support.has_boxes(place.time_s, 1.0)):
            return None
        return network if place.time_s - network.place.time_s <= _FRESH_S else None

    def _yaw(self, towards: float) -> float:
        """Of the axis's two ends, the one nearer to the network's last heading, or else to `towards`."""
        if self._network:
            towards = self._network.user.yaw + self._network.place.yaw
        return towards + math.remainder(cmath.phase(self._axis) / 2 - towards, math.pi)

    def _note(self, sighting: Sighting) -> None:
        user, gain = sighting.user, _SHAPE_GAIN[sighting.origin]
        if sighting.is_whole or not self._was_whole:
            share, (length, width, height) = gain if self._was_whole or not sighting.is_whole else 1.0, self._size
            self._size = (
                length + share * (user.length - length),
                width + share * (user.width - width),
                height + share * (user.height - height),
            )
            self._was_whole = sighting.is_whole
        self._axis += gain * (cmath.exp(2j * (user.yaw + sighting.place.yaw)) - self._axis)
        self._votes[user.label] += gain * user.confidence
        self.label = max(self._votes, key=self._votes.__getitem__)
        self.support.add(sighting.origin, user.confidence, sighting.place.time_s)
        if sighting.origin != "box":
            self._network = sighting

    def _agility(self, place: Place) -> Array:
        """Without odometry, our own turns and braking look like the other's."""
        along, across = kind_of(self.label).agility
        even = (along**2 + across**2) / 2 + (not place.measured)
        skew = cmath.rect((along**2 - across**2) / 2, 2 * self._yaw(place.yaw))
        return np.array([[even + skew.real, skew.imag], [skew.imag, even - skew.real]])

    def _first_state(self, first: Sighting) -> tuple[Array, Array]:
        """One box shows no motion. A vehicle is taken to keep pace with us, so that a guess makes nobody brake."""
        if first.origin != "box":
            covariance, most = first.noise.copy(), _FIRST_MPS[kind_of(self.label) is WALKER] ** 2
            covariance[VELOCITY, VELOCITY] *= min(most / np.trace(covariance[VELOCITY, VELOCITY]), 1)
            covariance[VELOCITY, VELOCITY] += _CRAWL_MPS**2 * np.eye(2)
            return first.measured, covariance
        place, covariance = first.place, np.zeros((4, 4))
        if kind_of(self.label) is WALKER:
            velocity, axes = np.zeros(2), rotation(place.yaw)
            sigmas = np.array([1.5 if place.measured else 5 + abs(place.speed_mps), 1.5])
        else:
            axes = rotation(self._yaw(place.yaw))
            velocity = axes[:, 0] * place.speed_mps * math.cos(first.user.yaw) ** 2
            sigmas = np.array([8 + abs(place.speed_mps), 1.5])
        covariance[POSITION, POSITION], covariance[VELOCITY, VELOCITY] = first.noise, axes * sigmas**2 @ axes.T
        return np.concatenate([first.measured, velocity]), covariance


def add_all(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> None:
    """One sighting to each track. They are of one instant and one origin."""
    if tracks:
        measured = np.array([track.heed(each) for track, each in zip(tracks, sightings, strict=True)])
        noises = np.array([each.noise for each in sightings])
        correct([each.motion for each in tracks], sightings[0].place.time_s, measured, noises)


def _beyond_doubt(velocity: complex, sideways_variance: float, place: Place) -> complex:
    """In `base_link`, without what errors would explain, so that a parked car stands and a neighbour keeps its lane."""
    forward, left = velocity.real, velocity.imag
    if abs(forward) < _CRAWL_MPS + _RANGE_ERROR * abs(place.speed_mps):
        forward = 0.0
    return complex(forward, left * max(0.0, 1 - sideways_variance / max(left**2, 1e-9)))
