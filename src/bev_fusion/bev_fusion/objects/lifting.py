"""Image boxes as road users on the ground.

For each build of its class and each of four headings, a road user's outline is moved and scaled until it touches its
box's edges. Its usual size and the height of the ground each give a range, and weigh in by how well they are known.
The fits are then averaged by their likelihood.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bev_fusion.objects.builds import BUILDS, RIDDEN
from bev_fusion.objects.edges import Edges, edges_of
from bev_fusion.objects.footprints import overlaps_our_car
from bev_fusion.objects.ground import Ground, Pitch
from bev_fusion.objects.screening import screen
from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import BOTTOM, TOP, Detection, box_array
from lanestack_core.scene import RoadUser

# What is fitted. Range and sizes are logarithms, and the slope is that from the ground below the camera.
_RANGE, _BEARING, _SLOPE, _LENGTH, _WIDTH, _HEIGHT, _YAW = range(7)
_SIZE = slice(_LENGTH, _YAW)
# Yaw, its standard deviation and its share: most road users face along our road.
_HEADINGS = ((0.0, 0.1, 0.8), (math.pi / 2, 0.2, 0.1), (math.pi / 4, 0.25, 0.05), (-math.pi / 4, 0.25, 0.05))
_STEPS, _LONGEST_STEP = 8, 0.35
_WORST_MISFIT = 20.0  # the sum of squares, in standard deviations
_NEAREST_M, _FARTHEST_M = 0.5, 500.0
_ROOM = 1.3  # times its size, within which the middle of its box must fall
_SUNKEN_M = 0.2
_UP = np.array([0.0, 0.0, 1.0])


@dataclass(frozen=True, eq=False)
class Lifted:
    """`user` is in `base_link`, with a yaw that may be half a turn off. `covariance` is (2, 2), of its centre.

    `shown` is (4,): the edges of its `box` that are its own, and neither the picture's nor something's in front.
    """

    user: RoadUser
    covariance: Array
    box: tuple[float, float, float, float]
    shown: Array


def lift(detections: Sequence[Detection], camera: Camera, pitch: Pitch | None = None) -> list[Lifted]:
    """Without the boxes that no road user on the ground could give, such as a poster's or our own car's."""
    found, bonnet_row = screen(detections, camera)
    edges = edges_of(box_array(found), camera, bonnet_row)
    has_rays = np.isfinite(edges.beyond).all(axis=1)
    trials = [
        (index, build, yaw, yaw_sigma, share * heading_share)
        for index in np.flatnonzero(has_rays)
        for build, share in BUILDS[found[index].label]
        for yaw, yaw_sigma, heading_share in _HEADINGS
    ]
    if not trials:
        return []
    owners, builds, yaws, yaw_sigmas, shares = zip(*trials, strict=True)
    usual, sigmas = np.zeros((len(trials), 7)), np.ones((len(trials), 7))
    usual[:, _SIZE], usual[:, _YAW] = np.log([each.size for each in builds]), yaws
    sigmas[:, _SIZE], sigmas[:, _YAW] = [each.spread for each in builds], yaw_sigmas
    outlines = np.array([each.outline for each in builds])
    own_edges = Edges(*(each[list(owners)] for each in edges))
    fits, misfits, covariances = _fit(own_edges, outlines, usual, sigmas, Ground(camera, pitch))

    lifted = []
    for index in np.flatnonzero(has_rays):
        own = np.equal(owners, index)
        if misfits[own].min() <= _WORST_MISFIT:
            weights = np.array(shares)[own] * np.exp(-misfits[own] / 2)
            user, covariance = _averaged(found[index], fits[own], covariances[own], weights / weights.sum(), camera)
            lifted.append(Lifted(user, covariance, found[index].box, edges.shown[index]))
    return [each for each in lifted if not overlaps_our_car(each.user)]


def _fit(edges: Edges, outlines: Array, usual: Array, sigmas: Array, ground: Ground) -> tuple[Array, Array, Array]:
    """Gauss-Newton on M trials at once. Returns (M, 7) values, (M,) misfits and (M, 7, 7) covariances."""
    usual, sigmas, height_m = usual.copy(), sigmas.copy(), ground.below_m
    usual[:, _BEARING] = np.arctan2(edges.middles[:, 1], edges.middles[:, 0])
    usual[:, _RANGE] = np.log(np.exp(usual[:, _HEIGHT]) / edges.extents[:, TOP] + np.exp(usual[:, _WIDTH]) / 2)
    fits = usual.copy()
    for remaining in reversed(range(_STEPS + 1)):
        usual[:, _SLOPE], sigmas[:, _SLOPE] = ground.slopes(np.exp(fits[:, _RANGE]), fits[:, _BEARING])
        gaps, slopes = _gaps(fits, outlines, edges.normals, height_m)
        noise = np.where(gaps > 0, edges.short, edges.beyond)
        gaps, slopes, oddness = gaps / noise, slopes / noise[..., None], (fits - usual) / sigmas
        information = slopes.swapaxes(1, 2) @ slopes + np.eye(7) / sigmas[:, None] ** 2
        if remaining:
            pull = (slopes * gaps[..., None]).sum(axis=1) + oddness / sigmas
            step = np.linalg.solve(information, pull[..., None])[..., 0]
            fits -= step / np.maximum(np.abs(step).max(axis=1, keepdims=True) / _LONGEST_STEP, 1)
            fits[:, _RANGE] = fits[:, _RANGE].clip(math.log(_NEAREST_M), math.log(_FARTHEST_M))
    misfits = (gaps**2).sum(axis=1) + (oddness**2).sum(axis=1)
    return fits, np.where(_fills(fits, edges, height_m), misfits, np.inf), np.linalg.inv(information)


def _fills(fits: Array, edges: Edges, height_m: float) -> Array:
    """Whether each is seen at its box's middle, and stands within it.

    One that the border cuts could otherwise touch all the edges with parts that are out of the picture.
    """
    axes, foot = _axes_and_foot(fits)
    halves = np.exp(fits[:, _SIZE]) / 2
    centres = (axes @ (foot + (halves[:, 2:] - height_m) * _UP)[..., None])[..., 0]
    rays = (axes @ edges.middles[..., None])[..., 0]
    crossings = (centres + np.array([-_ROOM, _ROOM])[:, None, None] * halves) / np.where(rays, rays, 1e-12)
    is_seen = crossings.min(axis=0).max(axis=1).clip(0) <= crossings.max(axis=0).min(axis=1)
    floor = (axes @ edges.normals[:, BOTTOM, :, None])[..., 0]
    highest_wheel_m = (floor * centres).sum(axis=1) + (np.abs(floor) * halves * (1, 1, -1)).sum(axis=1)
    stands = highest_wheel_m >= -_SUNKEN_M - 3 * edges.short[:, BOTTOM] * np.exp(fits[:, _RANGE])
    return np.asarray(is_seen & (stands | ~edges.shown[:, BOTTOM]))


def _axes_and_foot(fits: Array) -> tuple[Array, Array]:
    """(M, 3, 3) rows along, across and up, and the (M, 3) middles of the bottoms, from the ground below the camera."""
    outwards, _ = _level_axes(fits[:, _BEARING])
    axes = np.stack([*_level_axes(fits[:, _YAW]), np.broadcast_to(_UP, outwards.shape)], axis=1)
    return axes, np.exp(fits[:, _RANGE, None]) * (outwards + fits[:, _SLOPE, None] * _UP)


def _gaps(fits: Array, outlines: Array, normals: Array, height_m: float) -> tuple[Array, Array]:
    """The (M, 4) angles by which the outlines fall short of their edges, and their (M, 4, 7) derivatives."""
    axes, foot = _axes_and_foot(fits)
    shapes = outlines * np.exp(fits[:, None, _SIZE])
    points = shapes @ axes + (foot - height_m * _UP)[:, None]
    distances = np.maximum(np.linalg.norm(points, axis=-1), 1e-3)
    angles = normals @ points.swapaxes(1, 2) / distances[:, None]
    touching = np.arange(len(fits))[:, None], angles.argmin(axis=-1)
    gaps, distance, shape = angles.min(axis=-1), distances[touching][..., None], shapes[touching]

    by_point = (normals - gaps[..., None] * points[touching] / distance) / distance
    aside = foot[:, [1, 0, 2]] * (-1, 1, 0)
    by_place = by_point @ np.stack([foot, aside, np.exp(fits[:, _RANGE, None]) * _UP], axis=-1)
    by_axis = by_point @ axes.swapaxes(1, 2)
    by_yaw = by_axis[..., 1] * shape[..., 0] - by_axis[..., 0] * shape[..., 1]
    return gaps, np.concatenate([by_place, by_axis * shape, by_yaw[..., None]], axis=-1)


def _level_axes(yaws: Array) -> tuple[Array, Array]:
    cos, sin, zero = np.cos(yaws), np.sin(yaws), np.zeros(len(yaws))
    return np.column_stack([cos, sin, zero]), np.column_stack([-sin, cos, zero])


def _averaged(
    found: Detection, fits: Array, covariances: Array, weights: Array, camera: Camera
) -> tuple[RoadUser, Array]:
    axes = np.stack(_level_axes(fits[:, _BEARING]), axis=-1)[:, :2] * np.exp(fits[:, _RANGE, None, None])
    places = axes[..., 0]
    centre = weights @ places
    spreads = axes @ covariances[:, :_SLOPE, :_SLOPE] @ axes.swapaxes(1, 2)
    spreads += (places - centre)[:, :, None] * (places - centre)[:, None]
    x, y = (centre + camera.base_from_camera.translation[:2]).tolist()
    yaw = float(np.angle(weights @ np.exp(2j * fits[:, _YAW]))) / 2
    length, width, height = np.exp(weights @ fits[:, _SIZE]).tolist()
    user = RoadUser(0, found.label.removeprefix(RIDDEN), x, y, yaw, length, width, height, confidence=found.score)
    return user, np.tensordot(weights, spreads, 1)
