"""Which sighting belongs to which track."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.objects.builds import VEHICLE, WALKER, kind_of
from bev_fusion.objects.motion import positions_at
from bev_fusion.objects.sighting import Sighting
from bev_fusion.objects.track import Track
from lanestack_core.compiled import Stack, Table, kernel

_GATE = 13.8  # χ² with two degrees of freedom, at 99.9%
_OTHER_KIND = 9.0
_SLACK_M = 0.4
_NEVER = 1e6


def match(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> dict[int, Track]:
    """By the sighting's index, for the likeliest pairing. The sightings are of one instant."""
    if not tracks or not sightings:
        return {}
    means, covariances = positions_at([each.motion for each in tracks], sightings[0].place.time_s)
    places, spreads = np.array([each.measured[:2] for each in sightings]), np.array([each.spread for each in sightings])
    penalties = {label: [_penalty(label, each.label) for each in tracks] for label in {s.user.label for s in sightings}}
    costs = np.array([penalties[each.user.label] for each in sightings])
    _add_distances(costs, places, spreads, means.copy(), covariances.copy())
    rows, columns = linear_sum_assignment(costs)
    pairs = zip(rows.tolist(), columns.tolist(), costs[rows, columns].tolist(), strict=True)
    return {row: tracks[column] for row, column, cost in pairs if cost < _NEVER}


@kernel
def _add_distances(costs: Table, places: Table, spreads: Stack, means: Table, covariances: Stack) -> None:
    """Squared Mahalanobis distances, and what makes a vague pair the less likely one."""
    for row, spread in enumerate(spreads):
        for column, covariance in enumerate(covariances):
            x, y = places[row, 0] - means[column, 0], places[row, 1] - means[column, 1]
            xx, yy = spread[0, 0] + covariance[0, 0] + _SLACK_M**2, spread[1, 1] + covariance[1, 1] + _SLACK_M**2
            xy = spread[0, 1] + covariance[0, 1]
            determinant = xx * yy - xy * xy
            distance = costs[row, column] + (x * x * yy - 2 * x * y * xy + y * y * xx) / determinant
            costs[row, column] = distance + math.log(determinant) if distance <= _GATE else _NEVER


@lru_cache
def _penalty(seen: str, known: str) -> float:
    """Somebody who steps out from among vehicles must not get the label, the size and the way of one of them."""
    kinds = {kind_of(seen).name, kind_of(known).name}
    return _NEVER if kinds == {WALKER.name, VEHICLE.name} else _OTHER_KIND * (len(kinds) - 1)
