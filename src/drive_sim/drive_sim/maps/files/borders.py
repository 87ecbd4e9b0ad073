"""A map's two bounds, as a lanelet's facing points."""

from xml.etree.ElementTree import Element

import numpy as np

from drive_sim.maps.files.elements import MapError
from lanestack_core import polyline
from lanestack_core.arrays import Array

_SAME_POINT_M = 0.01
_MAX_WIDTH_M = 120.0  # real maps have lanelets with one bound far longer than the other
_MAX_STEP_M = 10_000.0


def directions(left: Array, right: Array) -> tuple[int, int]:
    """1 or -1 for each of two (N, 3) bounds: the orders in which they run together, with the left one on the left."""
    left, right = (bound[:, :2] - left[0, :2] for bound in (left, right))
    shares = np.linspace(0, 1, 9)
    left_samples, right_samples = (_at(bound, _shares(bound), shares) for bound in (left, right))
    together = min((1, -1), key=lambda way: float(np.square(left_samples - right_samples[::way]).sum()))
    x, y = np.vstack([right[::together], left[::-1]]).T
    way = 1 if x @ np.roll(y, -1) - y @ np.roll(x, -1) >= 0 else -1
    return way, way * together


def facing(owner: Element, left: Array, right: Array, paired: bool = False) -> tuple[Array, Array]:
    """Bounds that keep all their corners. Unless they are `paired` already, points face at equal shares of the way."""
    for name, bound in (("left", left), ("right", right)):
        if (step_m := np.abs(np.diff(bound, axis=0)).max(initial=0)) > _MAX_STEP_M:
            raise MapError(owner, f"its {name} bound jumps {step_m / 1000:.0f} km: one of its points is misplaced")
    if not paired:
        left_shares, right_shares = _shares(left), _shares(right)
        shares = np.union1d(left_shares, right_shares)
        left, right = _at(left, left_shares, shares), _at(right, right_shares, shares)
    stations = polyline.stations((left + right)[:, :2] / 2)
    if stations[-1] < _SAME_POINT_M:
        raise MapError(owner, "has no length")
    kept = (np.diff(stations, prepend=-1) > _SAME_POINT_M) & (stations < stations[-1] - _SAME_POINT_M)
    kept[[0, -1]] = True
    if (width_m := np.linalg.norm(left - right, axis=1).max()) > _MAX_WIDTH_M:
        raise MapError(owner, f"its bounds are {width_m:.0f} m apart, which is too wide for a lane")
    return left[kept], right[kept]


def _shares(bound: Array) -> Array:
    stations = polyline.stations(bound[:, :2])
    return np.asarray(stations / stations[-1] if stations[-1] else np.linspace(0, 1, len(bound)))


def _at(bound: Array, own_shares: Array, shares: Array) -> Array:
    return np.column_stack([np.interp(shares, own_shares, axis) for axis in bound.T])
