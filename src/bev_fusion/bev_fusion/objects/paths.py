"""Where tracked road users may go."""

import cmath
from collections.abc import Sequence

import numpy as np

from bev_fusion.objects.sighting import Sighting
from bev_fusion.objects.trail import Place
from lanestack_core.scene import PredictedPath, RoadUser

_STEP_S = 0.5
_TIMES_S = np.arange(7)[:, None] * _STEP_S


def with_paths(users: Sequence[RoadUser], seen: Sequence[Sighting | None], place: Place) -> tuple[RoadUser, ...]:
    """The paths of the network's sighting of each, from where its track is and at its velocity, or else straight on."""
    owners, given, moves = [], [], []
    for index, (user, sighting) in enumerate(zip(users, seen, strict=True)):
        if sighting:
            was, turn = sighting.user, cmath.rect(1, sighting.place.yaw - place.yaw)
            shift = complex(user.x, user.y) - turn * complex(was.x, was.y)
            faster = complex(user.vx, user.vy) - turn * complex(was.vx, was.vy)
            sound = [each for each in was.paths if 0 < each.step_s < 1e3 and 0 <= each.probability <= 1]
            owners += [index] * len(sound)
            given += sound
            moves += [(turn, shift, faster * each.step_s) for each in sound]

    counts = np.array([len(each.points) for each in given], int)
    ends, (turns, shifts, steps) = counts.cumsum(), np.array(moves, complex).reshape(-1, 3).repeat(counts, axis=0).T
    places = np.concatenate([np.zeros((0, 2)), *(each.points for each in given)]).view(complex)[:, 0]
    places = places * turns + shifts + steps * (np.arange(len(places)) - (ends - counts).repeat(counts))
    points, spoiled = places[:, None].view(float), set(ends.repeat(counts)[~np.isfinite(places)].tolist())
    paths: list[list[PredictedPath]] = [[] for _ in users]
    for owner, path, end in zip(owners, given, ends.tolist(), strict=True):
        if end not in spoiled:
            paths[owner].append(PredictedPath(points[end - len(path.points) : end], path.step_s, path.probability))
    return tuple(_with(user, own or [_straight_on(user)]) for user, own in zip(users, paths, strict=True))


def _with(user: RoadUser, paths: Sequence[PredictedPath]) -> RoadUser:
    """`replace` takes three times as long."""
    box = user.x, user.y, user.yaw, user.length, user.width, user.height
    return RoadUser(user.id, user.label, *box, user.vx, user.vy, user.confidence, tuple(paths))


def _straight_on(user: RoadUser) -> PredictedPath:
    return PredictedPath((complex(user.x, user.y) + _TIMES_S * complex(user.vx, user.vy)).view(float), _STEP_S, 1.0)
