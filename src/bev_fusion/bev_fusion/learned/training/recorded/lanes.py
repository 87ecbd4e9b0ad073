"""A map's lanes as labels. It has only those that were driven, so away from them none is asked for or forbidden."""

import numpy as np
from scipy.spatial import KDTree

from bev_fusion.learned.lane_graph.from_lanes import Tokeniser
from bev_fusion.learned.lane_graph.language import CONTROL, SIGNAL
from bev_fusion.learned.layout import UNLABELLED, VOXEL_M, Size
from bev_fusion.learned.training.labels import FIELD_REACH_M, lane_labels
from bev_fusion.learned.training.recorded.road import Road
from lanestack_core.arrays import Array

_OPEN_M = 8.0  # around a border without a line, and around an end, other lanes may branch off or go on
_ON_A_TURN = 0.1  # of its heat


def mapped_lane_labels(road: Road, drivable: Array, size: Size) -> dict[str, Array]:
    """The field is NaN where it is not known. Where a lane merely leaves the map, it has no key point."""
    lanes = road.lanes()
    labels = lane_labels(lanes, *Tokeniser(size).tokenise(lanes), size)
    labels["lane_attributes"][:, [CONTROL, SIGNAL]] = UNLABELLED
    points, links, field = labels["lane_points"], labels["lane_links"], labels["lane_field"]
    is_end = labels["lane_roles"][:, :2].any(axis=1)
    openings = KDTree(np.vstack([points[is_end, :2], *road.open_borders()]))
    points[is_end], links[is_end], links[:, is_end] = 0, 0, 0

    step = round(1 / VOXEL_M)
    whole = (drivable[::step, ::step] != UNLABELLED) & (openings.query(size.centres(1))[0] > _OPEN_M)
    field[:4, ~whole & (np.hypot(*field[:2]) >= FIELD_REACH_M)] = np.nan
    field[4, ~whole & (field[4] < _ON_A_TURN)] = np.nan
    return labels
