"""One road user over time: its motion, its shape, and what speaks for it."""

import cmath
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from bev_fusion.objects.builds import WALKER, kind_of
from bev_fusion.objects.motion import POSITION, VELOCITY, Motion
from bev_fusion.objects.sighting import Origin, Sighting
from bev_fusion.objects.support import Support
from bev_fusion.objects.trail import Place, rotation
from lanestack_core.arrays import Array
from lanestack_core.scene import PredictedPath, RoadUser

_PATH_STEP_S = 0.5
_PATH_TIMES_S = np.arange(7)[:, None] * _PATH_STEP_S
_SHAPE_GAIN: dict[Origin, float] = {"box": 0.25, "trusted": 0.4, "untrusted": 0.02}
_RANGE_ERROR = 0.15  # a box's range that is so far off gives a parked car this share of our own speed
_CRAWL_MPS = 0.5
_FACING_MPS = 2.0  # from this speed, it faces the way that it goes
_FRESH_S = 0.3  # for so long, the network's heading and paths are used


class Track:
    def __init__(self, number: int, first: Sighting) -> None:
        self.id, self.support = number, Support(first.place.time_s)
        self._size = np.array([first.user.length, first.user.width, first.user.height])
        self._was_whole = False
        self._axis = 0j  # its phase is twice the yaw, since a box does not tell front from back
        self._votes: dict[str, float] = defaultdict(float)
        self._network: Sighting | None = None
        self._note(first)
        self.motion = Motion(first.place.time_s, *self._first_state(first), self._agility(first.place))

    @property
    def label(self) -> str:
        return max(self._votes, key=self._votes.__getitem__)

    def add(self, sighting: Sighting) -> None:
        self._note(sighting)
        self.motion.agility = self._agility(sighting.place)
        measured = sighting.measured
        if sighting.ray is not None and not sighting.is_whole:  # its height is known from when it was in full view
            measured = measured + sighting.ray * (self._size[2] / sighting.user.height - 1)
        self.motion.correct(sighting.place.time_s, measured, sighting.noise)

    def seen_from(self, place: Place) -> RoadUser:
        """At that place's time, without paths."""
        back = rotation(-place.yaw)
        velocity, yaw = back @ self.motion.mean[VELOCITY], self._yaw(place.yaw) - place.yaw
        if not self.support.is_trusted:
            velocity = _beyond_doubt(velocity, back @ self.motion.covariance[VELOCITY, VELOCITY] @ back.T, place)
        if network := self._fresh_network(place):
            yaw = network.user.yaw + network.place.yaw - place.yaw
        elif math.hypot(*velocity) > (_CRAWL_MPS if kind_of(self.label) is WALKER else _FACING_MPS):
            yaw = math.atan2(velocity[1], velocity[0])
        position = back @ (self.motion.mean[POSITION] - place.position) + velocity * (place.time_s - self.motion.time_s)
        (x, y), (vx, vy), (length, width, height) = position.tolist(), velocity.tolist(), self._size.tolist()
        yaw = math.remainder(yaw, math.tau)
        return RoadUser(self.id, self.label, x, y, yaw, length, width, height, vx, vy, self.support.score)

    def with_paths(self, user: RoadUser, place: Place) -> RoadUser:
        """The network's paths, moved to where the track is, or else straight on."""
        here, paths = np.array([user.x, user.y]), []
        if network := self._fresh_network(place):
            turn = rotation(network.place.yaw - place.yaw)
            paths = [
                replace(path, points=here + (path.points - (network.user.x, network.user.y)) @ turn.T)
                for path in network.user.paths
                if np.isfinite(path.points).all() and 0 < path.step_s < 1e3 and 0 <= path.probability <= 1
            ]
        straight_on = PredictedPath(here + _PATH_TIMES_S * (user.vx, user.vy), _PATH_STEP_S, 1.0)
        return replace(user, paths=tuple(paths) or (straight_on,))

    def _fresh_network(self, place: Place) -> Sighting | None:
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
            size = np.array([user.length, user.width, user.height])
            self._size += (gain if self._was_whole or not sighting.is_whole else 1.0) * (size - self._size)
            self._was_whole = sighting.is_whole
        self._axis += gain * (cmath.exp(2j * (user.yaw + sighting.place.yaw)) - self._axis)
        self._votes[user.label] += gain * user.confidence
        self.support.add(sighting.origin, user.confidence, sighting.place.time_s)
        if sighting.origin != "box":
            self._network = sighting

    def _agility(self, place: Place) -> Array:
        """Without odometry, our own turns and braking look like the other's."""
        axes = rotation(self._yaw(place.yaw))
        return np.asarray(axes * np.square(kind_of(self.label).agility) @ axes.T + (not place.measured) * np.eye(2))

    def _first_state(self, first: Sighting) -> tuple[Array, Array]:
        """One box shows no motion. A vehicle is taken to keep pace with us, so that a guess makes nobody brake."""
        if first.origin != "box":
            return first.measured, first.noise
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


def _beyond_doubt(velocity: Array, covariance: Array, place: Place) -> Array:
    """In `base_link`, without what errors would explain, so that a parked car stands and a neighbour keeps its lane."""
    forward, left = velocity.tolist()
    if abs(forward) < _CRAWL_MPS + _RANGE_ERROR * abs(place.speed_mps):
        forward = 0.0
    return np.array([forward, left * max(0.0, 1 - covariance[1, 1] / max(left**2, 1e-9))])
