"""The signs and signals of a junction's other arms, which face away from the cameras, from those that were read."""

import numpy as np

from bev_fusion.learned.lane_graph.language import CONTROL, CONTROLS, CROSSING, PLAIN, SIGNAL, SIGNALS
from bev_fusion.learned.lane_graph.table import CHANCE, CLASSES, IS_READ, KIND, SCORE, poses
from lanestack_core.arrays import Array

_JUNCTION_M, _ABREAST_M, _ALONG = 55.0, 14.0, 0.7  # the last is a cosine
_NONE, _YIELD, _STOP, _SIGNAL = map(CONTROLS.index, ("none", "yield", "stop", "signal"))
_GREEN, _RED = SIGNALS.index("green"), SIGNALS.index("red")
_LIKELY, _SURE = 0.4, 0.8


def infer_controls(points: Array, links: Array) -> None:
    """In place. A wrong guess must not take the right of way, so the road across has it unless ours is known to."""
    turns = (links[..., KIND] != PLAIN) & (links[..., KIND] != CROSSING) & (links[..., CHANCE] > _LIKELY)
    entries = np.flatnonzero(turns.any(axis=1) & (points[:, SCORE] > _LIKELY))
    is_read = points[entries, IS_READ] > 0
    if not is_read.any():
        return
    places, headings = poses(points)
    controls, signals = points[:, CLASSES[CONTROL]], points[:, CLASSES[SIGNAL]]
    ours = entries[is_read][np.abs(places[entries[is_read]]).argmin()]
    others = entries[~is_read & (np.abs(places[entries] - places[ours]) < _JUNCTION_M)]
    along, control = (headings[others] / headings[ours]).real, controls[ours].argmax()
    across, abreast = others[np.abs(along) <= _ALONG], others[along > _ALONG]
    abreast = abreast[np.abs(places[abreast] - places[ours]) < _ABREAST_M]

    controls[abreast], signals[abreast] = controls[ours], signals[ours]
    controls[others[along < -_ALONG]] = controls[ours]
    if control == _SIGNAL:
        controls[across] = controls[ours]
        if signals[ours, _GREEN] > _SURE:
            signals[across] = np.arange(len(SIGNALS)) == _RED
    elif control == _NONE:
        controls[across, _YIELD] += controls[across, _SIGNAL]
        controls[across, _SIGNAL] = 0
    else:
        controls[across] = np.arange(len(CONTROLS)) == _NONE
