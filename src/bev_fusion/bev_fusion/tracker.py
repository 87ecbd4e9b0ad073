"""Which lane is which line: matching, ids, and when a line appears and goes."""

import math
from dataclasses import dataclass
from itertools import count
from operator import itemgetter

import numpy as np
from scipy.optimize import linear_sum_assignment

from bev_fusion.ego_motion import Step
from bev_fusion.road_filter import RoadFilter
from bev_fusion.settings import FusionSettings
from bev_fusion.sightings import Sightings, sight
from lanestack_core.arrays import Array
from lanestack_core.lanes import LaneSet
from lanestack_core.pose import Pose
from lanestack_core.scene import Line

_MATCH_SIGMA_M = 0.3  # allowed on top of the filter's own uncertainty: a detector hops between paint and kerb
_MATCH_GATE = 3.0**2
_SAME_BOUNDARY_M = 0.8
_MAX_JUMP_M = 1.6
_NARROWEST_LANE_M = 2.3
_MAX_MISFIT = 4.0
_LOST_AFTER_S = 0.35  # of lanes in view, none of which fits the road
_MAX_TRACKS = 10
_NEAR_STATIONS_M = np.array([5.0, 10.0, 15.0])
_FIRST_STATION_M, _POINT_SPACING_M = -2.0, 2.0
_MIN_REACH_M = 4.0
# What no number of frames averages out: errors of the calibration, and ground that is not flat.
_FLOOR_M, _FLOOR_PER_M = 0.03, 0.003


@dataclass
class _Track:
    """`reach_m` is the station up to which it has been seen. It gets its `id` when it first becomes a line."""

    score: float
    id: int | None = None
    reach_m: float = 0.0
    seen_s: float = 0.0
    unseen_s: float = 0.0
    misfit: float = 1.0


class LineTracker:
    """Track `i` is the filter's boundary `i`, so the oldest comes first."""

    def __init__(self, settings: FusionSettings) -> None:
        self._settings = settings
        self._road = RoadFilter(settings.assumed_speed_mps, settings.pitch_sigma_rad)
        self._tracks: list[_Track] = []
        self._ids = count(1)
        self._mount: Pose | None = None
        self._lost_s = 0.0

    @property
    def road_curvature(self) -> float:
        return self._road.curvature if self._tracks else 0.0

    @property
    def pitch(self) -> tuple[float, float]:
        """How much further down the camera looks than its mount says, and the standard deviation of that."""
        return self._road.pitch

    def process(self, lanes: LaneSet, step: Step) -> tuple[Line, ...]:
        """The lines after this frame, left to right."""
        self._advance(step)
        self._follow_mount(lanes.camera.base_from_camera)
        sightings = sight(lanes, *self._road.pitch, self._settings.max_range_m)
        if len(sightings):
            self._observe(sightings, step.duration_s)
        self._keep(self._survivors())
        return self._lines()

    def _advance(self, step: Step) -> None:
        for track in self._tracks:
            track.unseen_s += step.duration_s
            track.reach_m -= step.forward_m
        blind_s = min((track.unseen_s for track in self._tracks), default=math.inf)
        if blind_s > self._settings.max_blind_s:
            self._keep([False] * len(self._tracks))
        if self._tracks and self._lost_s <= _LOST_AFTER_S:
            self._road.predict(step)
        else:
            self._restart(step.speed_mps)

    def _restart(self, speed_mps: float) -> None:
        """Forget the road's shape. The lines that are seen again at once keep their ids, and the others go."""
        before, self._road = self._road, RoadFilter(speed_mps, self._settings.pitch_sigma_rad)
        self._lost_s = 0.0
        for track, offset in zip(self._tracks, before.beside, strict=True):
            self._road.add_boundary(offset)
            track.reach_m = 0.0

    def _follow_mount(self, mount: Pose) -> None:
        if mount.translation[2] > 0:
            if self._tracks and self._mount is not None and self._mount is not mount:
                self._road.remount(self._mount, mount)
            self._mount = mount

    def _observe(self, sightings: Sightings, duration_s: float) -> None:
        stations, offsets = self._road.spine.locate(sightings.on_ground(sightings.pitch_rad))
        variances = np.einsum("lpp->lp", sightings.covariance())
        matches = self._match(stations, offsets, variances)
        has_lines = any(track.id is not None for track in self._tracks)
        if has_lines and all(self._tracks[index].id is None for index in matches.values()):
            # Either these lanes are false or the road is not where it was. Only time can tell.
            self._lost_s += duration_s
            return
        for index in matches.values():
            self._tracks[index].seen_s += duration_s
        for lane in range(len(sightings)):
            is_new = lane not in matches and all(
                _gap(stations, offsets, variances, lane, other) > _SAME_BOUNDARY_M for other in matches
            )
            if is_new and len(self._tracks) < _MAX_TRACKS:
                matches[lane] = len(self._tracks)
                self._tracks.append(_Track(float(sightings.scores[lane])))
                self._road.add_boundary(offsets[lane, 0])
        if matches:
            self._correct(sightings.select(list(matches)), list(matches.values()), duration_s)
            self._confirm()

    def _match(self, stations: Array, offsets: Array, variances: Array) -> dict[int, int]:
        """The track of each lane that has one. Near points, being the surest, count most."""
        spread = variances[..., None] + self._road.variances(stations) + _MATCH_SIGMA_M**2
        squared = (offsets[..., None] - self._road.offsets(stations)) ** 2 / spread
        costs = (squared / spread).sum(axis=1) / (1 / spread).sum(axis=1)
        # A line has first call on a lane, or a stray track beside it would take its lanes and then its place.
        handicap = [0.0 if track.id is not None else _MATCH_GATE / 2 for track in self._tracks]
        lanes, tracks = linear_sum_assignment(np.where(costs < _MATCH_GATE, costs + handicap, 2 * _MATCH_GATE))
        return {int(i): int(j) for i, j in zip(lanes, tracks, strict=True) if costs[i, j] < _MATCH_GATE}

    def _correct(self, sightings: Sightings, indices: list[int], duration_s: float) -> None:
        misfits = self._road.update(sightings, indices)
        self._lost_s = self._lost_s + duration_s if misfits.min() > _MAX_MISFIT else 0.0
        stations, _ = self._road.spine.locate(sightings.on_ground(self._road.pitch[0]))
        farthest = np.minimum(stations[:, -1], sightings.origin[0] + self._settings.max_range_m)
        for index, score, misfit, reach_m in zip(indices, sightings.scores, misfits, farthest, strict=True):
            track = self._tracks[index]
            track.score += float(score - track.score) * -math.expm1(-duration_s / 0.3)
            track.reach_m, track.unseen_s, track.misfit = max(track.reach_m, float(reach_m)), 0.0, float(misfit)
        self._road.loosen(indices, misfits, duration_s)

    def _confirm(self) -> None:
        beside = self._road.offsets(_NEAR_STATIONS_M).mean(axis=0)
        for track, offset in zip(self._tracks, beside, strict=True):
            if track.id is not None or track.unseen_s > 0:
                continue
            lines = ((abs(offset - at), other) for other, at in zip(self._tracks, beside, strict=True) if other.id)
            gap, nearest = min(lines, key=itemgetter(0), default=(math.inf, None))
            fits = nearest is None or (track.misfit < _MAX_MISFIT and gap >= _NARROWEST_LANE_M)
            if track.seen_s < self._settings.confirm_s and not (fits and track.score >= self._settings.confident_score):
                continue
            if nearest and gap < _MAX_JUMP_M and nearest.unseen_s > track.seen_s:
                # Never seen together, and less than half a lane apart: the line has moved, and its id goes with it.
                track.id, nearest.id, nearest.reach_m = nearest.id, None, 0.0
            else:
                track.id = next(self._ids)

    def _survivors(self) -> list[bool]:
        """A track outlasts its last sighting by about as long as it was seen. Of two that meet, the elder stays."""
        keep = [
            track.reach_m >= _MIN_REACH_M
            and track.unseen_s <= min(self._settings.max_unseen_s, 0.11 + 2 * track.seen_s)
            for track in self._tracks
        ]
        offsets = self._road.offsets(_NEAR_STATIONS_M)
        apart = np.abs(offsets[:, :, None] - offsets[:, None]).mean(axis=0)
        ranked = sorted(range(len(keep)), key=lambda index: self._tracks[index].id or math.inf)
        for rank, index in enumerate(ranked):
            keep[index] &= all(apart[index, elder] > _SAME_BOUNDARY_M for elder in ranked[:rank] if keep[elder])
        return keep

    def _keep(self, keep: list[bool]) -> None:
        if not all(keep):
            self._tracks = [track for track, kept in zip(self._tracks, keep, strict=True) if kept]
            self._road.keep_boundaries(keep)

    def _lines(self) -> tuple[Line, ...]:
        farthest = max((track.reach_m for track in self._tracks), default=0.0)
        stations = np.arange(_FIRST_STATION_M, farthest + _POINT_SPACING_M / 2, _POINT_SPACING_M)
        offsets = self._road.offsets(stations).T
        sigmas = np.sqrt(self._road.variances(stations).T + (_FLOOR_M + _FLOOR_PER_M * np.abs(stations)) ** 2)
        lines = []
        for index in np.argsort(-self._road.offsets(_NEAR_STATIONS_M).mean(axis=0)):
            track, sigma = self._tracks[index], sigmas[index]
            sure = (stations <= track.reach_m + _POINT_SPACING_M / 2) & (sigma <= self._settings.max_sigma_m)
            known = slice(int(stations.searchsorted(stations[sure].max(initial=-math.inf), side="right")))
            if track.id is not None and known.stop >= 2:
                points = self._road.spine.place(stations[known], offsets[index, known])
                confidence = track.score * math.exp(-track.unseen_s / self._settings.max_unseen_s)
                lines.append(Line(track.id, points, sigma[known], confidence, track.unseen_s))
        return tuple(lines)


def _gap(stations: Array, offsets: Array, variances: Array, lane: int, other: int) -> float:
    """The mean distance between two lanes of one frame, mostly where they are nearest to the car."""
    apart = np.abs(offsets[lane] - np.interp(stations[lane], stations[other], offsets[other]))
    return float(np.average(apart, weights=1 / variances[lane]))
