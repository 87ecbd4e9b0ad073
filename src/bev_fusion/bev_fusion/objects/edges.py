"""A box's four edges as planes through the camera, which the road user touches. So the lens matters only here."""

from typing import NamedTuple

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.camera import Camera
from lanestack_core.detections import BOTTOM, LEFT, RIGHT, TOP

_BORDER = 0.006  # of the picture. A detector ends a box that the border cuts about so far before it
_BONNET = 0.85  # of the picture's height. Below it, a bonnet may hide the wheels without having been detected
_NOISE_RAD = 0.0015
_NOISE, _BESIDE_A_CUT, _HIDDEN, _CUT = 0.025, 0.12, 0.4, 1.5  # of the box's extent across the edge
_SHRINKS = np.array([1.0, 0.85, 0.7, 0.5, 0.3])
# For each edge, three points along it, from -1 to 1 over the box.
_ALONG = np.array(
    [[(x or along, y or along) for along in (-0.6, 0, 0.6)] for x, y in ((-1, 0), (0, -1), (1, 0), (0, 1))]
)
_OPPOSITE, _NEXT = [RIGHT, BOTTOM, LEFT, TOP], [TOP, RIGHT, BOTTOM, LEFT]


class Edges(NamedTuple):
    """Of N boxes. `normals` are (N, 4, 3) in `base_link` and point inwards, and `middles` (N, 3) directions.

    The (N, 4) standard deviations, in radians, are for a road user that falls `short` of an edge, and for one that
    goes `beyond` it, as it may where the picture ends or something is in front. `extents` are (N, 4) radians across.
    `shown` is (N, 4), and false for an edge that is cut or hidden.
    """

    normals: Array
    middles: Array
    extents: Array
    short: Array
    beyond: Array
    shown: Array


def edges_of(boxes: Array, camera: Camera, bonnet_row: float) -> Edges:
    """`boxes` are (N, 4) pixels. One that lies outside the lens's field gets NaN."""
    centres, halves = (boxes[:, :RIGHT] + boxes[:, RIGHT:]) / 2, (boxes[:, RIGHT:] - boxes[:, :RIGHT]) / 2
    middles = _unit(camera.rays(centres))
    # An edge beyond a fisheye's field is moved in until it has rays, and counts as cut.
    tried = camera.rays(
        centres[:, None, None, None] + halves[:, None, None, None] * _ALONG[:, None] * _SHRINKS[:, None, None]
    )
    shrink = np.isfinite(tried).all(axis=(3, 4)).argmax(axis=2)
    first, middle, last = np.moveaxis(_unit(tried[np.arange(len(boxes))[:, None], np.arange(4), shrink]), 2, 0)
    normals = _unit(np.cross(first, last))
    depths = (normals * middles[:, None]).sum(axis=-1)
    normals, extents = normals * np.sign(depths)[..., None], np.abs(depths) + np.abs(depths)[:, _OPPOSITE]
    bow = 2 * (normals * middle).sum(axis=-1)
    short = np.sqrt(_NOISE_RAD**2 + (_NOISE * extents) ** 2 + bow**2)

    size = np.array([camera.lens.width, camera.lens.height])
    cut = np.hstack([boxes[:, :RIGHT] < _BORDER * size, boxes[:, RIGHT:] > (1 - _BORDER) * size - 1]) | (shrink > 0)
    beside_a_cut = cut[:, _NEXT] | cut[:, _NEXT][:, _OPPOSITE]
    hidden = _hidden(boxes)
    hidden[:, BOTTOM] |= boxes[:, BOTTOM] > min(bonnet_row - _BORDER * size[1], _BONNET * size[1])
    slack = np.select([cut, hidden, beside_a_cut], [_CUT, _HIDDEN, _BESIDE_A_CUT], 0.0)
    return Edges(normals, middles, extents, short, np.hypot(short, slack * extents), ~(cut | hidden))


def _hidden(boxes: Array) -> Array:
    """(N, 4): the edges whose middles lie in a box that stands nearer, which is one that reaches lower."""
    centres, halves = (boxes[:, :RIGHT] + boxes[:, RIGHT:]) / 2, (boxes[:, RIGHT:] - boxes[:, :RIGHT]) / 2
    points = (centres[:, None] + 1.1 * halves[:, None] * _ALONG[:, 1])[:, :, None]
    within = ((points >= boxes[:, :RIGHT]) & (points <= boxes[:, RIGHT:])).all(axis=-1)
    return np.asarray((within & (boxes[:, BOTTOM] > boxes[:, BOTTOM, None])[:, None]).any(axis=-1))


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))
