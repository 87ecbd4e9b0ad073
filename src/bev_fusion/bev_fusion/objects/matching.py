"""Which sighting belongs to which track."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.objects.builds import VEHICLE, WALKER, kind_of
from bev_fusion.objects.motion import positions_at
from bev_fusion.objects.sighting import Sighting
from bev_fusion.objects.track import Track

_GATE = 13.8  # χ² with two degrees of freedom, at 99.9%
_OTHER_KIND = 9.0
_SLACK_M = 0.4
_NEVER = 1e6


def match(tracks: Sequence[Track], sightings: Sequence[Sighting]) -> dict[int, Track]:
    """By the sighting's index, for the likeliest pairing. The sightings are of one instant."""
    if not tracks or not sightings:
        return {}
    means, covariances = positions_at([each.motion for each in tracks], sightings[0].place.time_s)
    offsets = np.array([each.measured[:2] for each in sightings])[:, None] - means
    spreads = np.array([each.spread for each in sightings])[:, None] + covariances + _SLACK_M**2 * np.eye(2)
    (x, y), (xx, xy, _, yy) = offsets.transpose(2, 0, 1), spreads.reshape(*spreads.shape[:2], 4).transpose(2, 0, 1)
    determinants = xx * yy - xy * xy
    distances = (x * x * yy - 2 * x * y * xy + y * y * xx) / determinants
    penalties = {label: [_penalty(label, each.label) for each in tracks] for label in {s.user.label for s in sightings}}
    distances += np.array([penalties[each.user.label] for each in sightings])
    costs = np.where(distances <= _GATE, distances + np.log(determinants), _NEVER)
    pairs = zip(*linear_sum_assignment(costs), strict=True)
    return {int(row): tracks[column] for row, column in pairs if costs[row, column] < _NEVER}


@lru_cache
def _penalty(seen: str, known: str) -> float:
    """Somebody who steps out from among vehicles must not get the label, the size and the way of one of them."""
    kinds = {kind_of(seen).name, kind_of(known).name}
    return _NEVER if kinds == {WALKER.name, VEHICLE.name} else _OTHER_KIND * (len(kinds) - 1)
