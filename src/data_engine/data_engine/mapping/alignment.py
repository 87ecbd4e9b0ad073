"""Drives that each have a frame of their own, brought into one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from data_engine.mapping.consensus import consistent
from data_engine.mapping.location import Location
from data_engine.mapping.matching import match, piece_stations
from data_engine.mapping.passage import Passage, ground_of
from data_engine.mapping.pose_graph import Link, adjust, links_of, location_of
from data_engine.mapping.reconstruct import Reconstruction
from data_engine.mapping.ribbon import Ribbon
from data_engine.mapping.spine import STEP_M, Spine, smoothed
from data_engine.odometry.pose_track import PoseTrack
from lanestack_core.arrays import Array

_TIES_A_PIECE = 3  # so that the work grows with the number of drives, and not with its square
_SHORTEST_LOOP_M = 200.0
_BENDING_M = 3.0


@dataclass(frozen=True, eq=False)
class Placed:
    """A drive in the map's frame. `ground` is (N, 4): points on the road, and the sigmas of their heights."""

    source: Reconstruction
    keyframes: PoseTrack
    ribbon: Ribbon
    ground: Array
    location: Location


def align(drives: Sequence[Reconstruction]) -> list[Placed | None]:
    """The largest group of drives that share ground is placed, and the others are None."""
    passages = [drive.passage for drive in drives]
    links = consistent([link for index in range(len(passages)) for link in _links_back(passages, index)])
    pairs = np.array([(link.ours.drive, link.theirs.drive) for link in links], int).reshape(-1, 2)
    groups = connected_components(coo_matrix((np.ones(len(pairs)), pairs.T), (len(drives),) * 2), directed=False)[1]
    group = {index: passages[index] for index in np.flatnonzero(groups == np.bincount(groups).argmax()).tolist()}
    links = [link for link in links if link.ours.drive in group]
    tracks = adjust(group, links) if links else {index: each.motion.keyframes for index, each in group.items()}
    return [
        _placed(drive, tracks[index], location_of(index, drive.passage, tracks, links)) if index in group else None
        for index, drive in enumerate(drives)
    ]


def _links_back(passages: Sequence[Passage], index: int) -> list[Link]:
    """To the drives before it, and to its own earlier passages."""
    own, links = passages[index], []
    stations_m = piece_stations(own.ribbon)
    tied = np.zeros(len(stations_m), int)
    for other in range(index + (own.ribbon.spine.length_m > _SHORTEST_LOOP_M)):
        ties = match(own.ribbon, passages[other].ribbon, tied < _TIES_A_PIECE)
        tied += np.isin(stations_m, [tie.station_m for tie in ties])
        links += links_of(ties, (index, own), (other, passages[other]))
    return links


def _placed(drive: Reconstruction, keyframes: PoseTrack, location: Location) -> Placed:
    passage, before = drive.passage, drive.passage.motion.keyframes
    turns = keyframes.rotations * before.rotations.inv()

    def moved(points: Array, by: Array) -> Array:
        return np.asarray(keyframes.positions[by] + turns[by].apply(points - before.positions[by]))

    seen, spine = passage.motion.ground.copy(), passage.ribbon.spine
    if len(seen):
        seen[:, :3] = moved(seen[:, :3], seen[:, 4].astype(int))
    along = moved(passage.surface.lift(spine.points), passage.keyframes_at(np.arange(len(spine.points)) * STEP_M))
    spine = Spine(spine.points + smoothed(along[:, :2] - spine.points, _BENDING_M / STEP_M))
    return Placed(drive, keyframes, replace(passage.ribbon, spine=spine), ground_of(keyframes, seen), location)
