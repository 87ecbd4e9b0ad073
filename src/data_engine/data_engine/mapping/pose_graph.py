"""Joint optimisation: each drive keeps the shape that its odometry gave it, as far as its ties to others allow."""

import cmath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from data_engine.mapping.location import Location
from data_engine.mapping.matching import Tie
from data_engine.mapping.passage import Passage
from data_engine.mapping.surface import Surface
from data_engine.odometry.pose_track import PoseTrack
from data_engine.odometry.solver import gtsam, optimised, pose3, read_track, sigmas
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose

# Of roll, pitch, yaw, x, y and z: what odometry gains in a metre, and what a tie leaves open besides its place.
_WANDER = np.array([1.5e-4, 1.5e-4, 2e-4, 0.012, 0.003, 0.002])
_WANDER_BY_CAMERAS = 3.0
_TILT_RAD, _YAW_RAD, _HEIGHT_M = 0.006, 0.03, 0.02
_LEVEL_RAD = 0.1
_FITS_SIGMAS = 6.0
# By odometry alone: beyond the last tie, between two, and from one that fixes the station.
_TRUSTED_M, _SPANNED_M, _CARRIED_M = 20.0, 60.0, 80.0
_ITERATIONS = 30


@dataclass(frozen=True, eq=False)
class End:
    """A spot on the ground, in the frame of a drive's keyframe. Without a drive, it is in the map's frame."""

    drive: int | None
    keyframe: int
    base_from_spot: Pose


@dataclass(frozen=True, eq=False)
class Link:
    """One spot, as two saw it. `place` is its x + iy in the frame of our drive."""

    ours: End
    theirs: End
    tie: Tie
    place: complex


def links_of(ties: Sequence[Tie], ours: tuple[int, Passage], theirs: tuple[int, Passage] | Surface) -> list[Link]:
    """From a drive, with its number, to another or to a map's surface."""
    links, (drive, passage) = [], ours
    for tie in ties:
        behind, place, ahead = passage.ribbon.spine.places(tie.station_m + np.arange(-1, 2), np.array(0.0)) @ (1, 1j)
        heading, there = (ahead - behind) / abs(ahead - behind), tie.turn * place + tie.shift
        if isinstance(theirs, Surface):
            other = End(None, 0, _spot(theirs, there, tie.turn * heading))
        else:  # half way between the two paths, both have seen the surface
            between = (complex(*theirs[1].ribbon.spine.places(np.array(tie.reference_m), np.array(0.0))) - there) / 2
            place, there = place + between / tie.turn, there + between
            other = _end(*theirs, tie.reference_m, _spot(theirs[1].surface, there, tie.turn * heading))
        own = _end(drive, passage, tie.station_m, _spot(passage.surface, place, heading))
        if np.isfinite(own.base_from_spot.rotation + other.base_from_spot.rotation).all():
            links.append(Link(own, other, tie, complex(place)))
    return links


def adjust(passages: Mapping[int, Passage], links: Sequence[Link]) -> dict[int, PoseTrack]:
    """The keyframes of drives that the links join, in the map's frame or else in that of the first drive."""
    free = all(link.theirs.drive is not None for link in links)
    tracks = _first_guess(passages, links, min(passages) if free else None)
    keys = {drive: [drive << 32 | index for index in range(len(track))] for drive, track in tracks.items()}
    values, odometry = gtsam.Values(), gtsam.NonlinearFactorGraph()
    for drive, passage in passages.items():
        own, sensors = passage.motion.keyframes.poses(), passage.motion.sensors
        wander = _WANDER * (1 if "wheels" in sensors else _WANDER_BY_CAMERAS)
        for key, guess, pose in zip(keys[drive], tracks[drive].poses(), own, strict=True):
            values.insert(key, pose3(guess))
            if free:
                up, felt = gtsam.Unit3(np.array([0, 0, 1.0])), gtsam.Unit3(pose.rotation[2])
                level_rad = _LEVEL_RAD * (1 if "imu" in sensors else 10)
                odometry.add(gtsam.AttitudeFactorPose3(key, up, sigmas([level_rad] * 2), felt))
        for pair, (earlier, later) in zip(pairwise(keys[drive]), pairwise(own), strict=True):
            step = earlier.inverse() @ later
            noise = sigmas(wander * np.sqrt(np.linalg.norm(step.translation) + 0.05))
            odometry.add(gtsam.BetweenFactorPose3(*pair, pose3(step), noise))
    if free:
        start = keys[min(passages)][0]
        odometry.add(gtsam.PriorFactorPose3(start, values.atPose3(start), sigmas([1.0, 1.0] + [1e-4] * 4)))
    for loss in (gtsam.noiseModel.mEstimator.Huber, gtsam.noiseModel.mEstimator.Cauchy):  # Huber's still closes a loop
        graph = gtsam.NonlinearFactorGraph(odometry)
        for link in links:
            noise = gtsam.noiseModel.Robust.Create(loss.Create(2.0), sigmas(_sigmas(link.tie)))
            ours, theirs = link.ours, link.theirs
            measured, key = (
                pose3(theirs.base_from_spot @ ours.base_from_spot.inverse()),
                keys[ours.drive or 0][ours.keyframe],
            )
            if theirs.drive is None:
                graph.add(gtsam.PriorFactorPose3(key, measured, noise))
            else:
                graph.add(gtsam.BetweenFactorPose3(keys[theirs.drive][theirs.keyframe], key, measured, noise))
        values = optimised(graph, values, _ITERATIONS)
    return {drive: read_track(values, keys[drive], track.stamps_ns) for drive, track in tracks.items()}


def location_of(drive: int, passage: Passage, tracks: Mapping[int, PoseTrack], links: Sequence[Link]) -> Location:
    """Only the links that fit give confidence."""
    before, after, recognised = np.zeros((3, len(passage.stations_m)))
    for link in links:
        error = (_in_map(link.ours, tracks).inverse() @ _in_map(link.theirs, tracks)).translation
        for end, station_m in ((link.ours, link.tie.station_m), (link.theirs, link.tie.reference_m)):
            if end.drive == drive and (np.abs(error) < _FITS_SIGMAS * _sigmas(link.tie)[3:]).all():
                past_m, sure = passage.stations_m - station_m, 1 - link.tie.doubt**4
                before = np.maximum(before, sure * _fading(past_m, _SPANNED_M, _TRUSTED_M))
                after = np.maximum(after, sure * _fading(-past_m, _SPANNED_M, _TRUSTED_M))
                recognised = np.maximum(recognised, link.tie.is_recognised * _fading(past_m, _CARRIED_M, _CARRIED_M))
    confidence = np.minimum(before, after) * recognised
    track = passage.motion.track.bent_through(tracks[drive])
    start_ns = track.stamps_ns[0]
    confidence = np.interp(track.stamps_ns - start_ns, tracks[drive].stamps_ns - start_ns, confidence)
    return Location(track, confidence, passage.motion.mount)


def _fading(past_m: Array, onwards_m: float, backwards_m: float) -> Array:
    """1 near a tie, and a half at these distances past it and before it."""
    return np.asarray(np.clip(1.5 - np.maximum(past_m / onwards_m, -past_m / backwards_m), 0, 1))


def _sigmas(tie: Tie) -> Array:
    return np.array([_TILT_RAD, _TILT_RAD, _YAW_RAD, 1.5 * tie.along_sigma_m, tie.across_sigma_m, _HEIGHT_M])


def _spot(surface: Surface, place: complex, heading: complex) -> Pose:
    """A frame that lies on the surface."""
    around = place + 1.5 * cmath.rect(1, cmath.phase(heading)) * np.array([0, 1, -1, 1j, -1j])
    origin, ahead, behind, left, right = surface.lift(around[:, None].view(float))
    up = np.cross(ahead - behind, left - right)
    axes = np.column_stack([ahead - behind, np.cross(up, ahead - behind), up])
    return Pose(axes / np.linalg.norm(axes, axis=0), origin)


def _end(drive: int, passage: Passage, station_m: float, spot: Pose) -> End:
    keyframe = int(passage.keyframes_at(np.array(station_m)))
    return End(drive, keyframe, passage.motion.keyframes[keyframe : keyframe + 1].poses()[0].inverse() @ spot)


def _in_map(end: End, tracks: Mapping[int, PoseTrack]) -> Pose:
    if end.drive is None:
        return end.base_from_spot
    return tracks[end.drive][end.keyframe : end.keyframe + 1].poses()[0] @ end.base_from_spot


def _first_guess(passages: Mapping[int, Passage], links: Sequence[Link], root: int | None) -> dict[int, PoseTrack]:
    """Each keyframe moves as its nearest link to a drive that is already placed says."""
    own = {drive: passage.motion.keyframes for drive, passage in passages.items()}
    tracks = {} if root is None else {root: own[root]}
    ends = [pair for link in links for pair in ((link.ours, link.theirs), (link.theirs, link.ours))]
    while len(tracks) < len(passages):
        usable = [(ours, theirs) for ours, theirs in ends if theirs.drive in (None, *tracks)]
        drive = next(ours.drive for ours, _ in usable if ours.drive is not None and ours.drive not in tracks)
        moves = {
            ours.keyframe: _in_map(theirs, tracks) @ _in_map(ours, own).inverse()
            for ours, theirs in usable
            if ours.drive == drive
        }
        tied = np.array(list(moves))
        poses = [moves[tied[np.abs(tied - index).argmin()]] @ pose for index, pose in enumerate(own[drive].poses())]
        tracks[drive] = PoseTrack.of(own[drive].stamps_ns, poses)
    return tracks
