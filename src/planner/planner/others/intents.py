"""What each road user may be about to do, and how likely that is."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from planner.lane_map import LaneMap, Match
from planner.motion import within
from planner.others.tracks import STANDING_MPS, Track

MAX_LINKS = 10
FORESIGHT_S = 7.0

_UNLIKELY = 0.04
_MOST_WAYS = 4
_TURNING = 0.6  # how likely a turn is, beside going straight on
_DRIFT_S, _DRIFTING_MPS = 1.5, 0.2
_BRAKING_MPS2 = 0.7  # from here on, a driver is seen to brake
_PULLING_AWAY_MPS2, _TOWN_MPS = 1.6, 10.0
_WALKING_MPS, _AT_THE_KERB_M = 1.5, 2.5
_STOPS_MPS2, _RUNS_MPS2 = 2.5, 4.5  # the braking that a line asks for, and what a driver then does


class Intent(NamedTuple):
    """One future of `tracks[user]`: along `chain` from `station_m` or, without lanes, straight along `course`.

    Its offset eases towards `end_offset_m`, over `easing_m`. Its acceleration fades within `lasts_s`, it reaches only
    `top_speed`, and it halts within `stop_m`. `gives_way` is the chance that it brakes early for our car.
    """

    user: int
    chain: tuple[int, ...]
    probability: float
    speed: float
    acceleration: float = 0.0
    lasts_s: float = 2.0
    top_speed: float = math.inf
    stop_m: float = math.inf
    gives_way: float = 0.0
    course: float = 0.0
    station_m: float = 0.0
    offset_m: float = 0.0
    end_offset_m: float = 0.0
    easing_m: float = 1.0


def intents(tracks: Sequence[Track], lanes: LaneMap) -> list[Intent]:
    matches = lanes.matches(np.array([(track.x, track.y, track.course) for track in tracks]).reshape(-1, 3))
    crossings = [
        (lane.centre[[0, -1]] @ (1, 1j)).tolist()
        for lane in lanes.lanes
        if lane.kind == "crossing" and lane.signal != "red"
    ]
    found: list[Intent] = []
    for user, (track, own) in enumerate(zip(tracks, matches, strict=True)):
        speed = track.speed if track.speed >= STANDING_MPS or track.acceleration > 0.3 else 0.0
        plain = Intent(user, (), 1.0, speed, track.acceleration if speed else 0.0, course=track.course)
        own = [match for match in own if lanes.lanes[match.lane].kind in ("road", "cycle")]
        if _is_gone(track):
            found.append(plain)
        elif track.label == "pedestrian":
            found += _on_foot(plain._replace(acceleration=0.0), track, crossings)
        elif not own or (not speed and (track.label == "unknown" or abs(own[0].offset_m) > own[0].half_width_m / 2)):
            found.append(plain)
        else:
            paced = [
                each
                for way in _ways(plain, own, lanes)
                if way.probability >= _UNLIKELY
                for each in _paces(way, track, lanes)
            ]
            found += [each for each in paced if each.probability >= _UNLIKELY and (speed or each.acceleration)]
            if not speed:
                found.append(plain)
    return found


def _is_gone(track: Track) -> bool:
    return track.x < -track.length and track.speed > 1 and math.cos(track.course) < -0.7


def _on_foot(plain: Intent, track: Track, crossings: Sequence[Sequence[complex]]) -> Iterator[Intent]:
    yield plain
    if 0 < plain.speed < 0.8 * _WALKING_MPS:
        yield plain._replace(probability=0.3, acceleration=1.5, top_speed=_WALKING_MPS)
    here = complex(track.x, track.y)
    for start, end in crossings:
        across = math.atan2((end - here).imag, (end - here).real)
        if abs(start - here) < _AT_THE_KERB_M and (not plain.speed or -0.3 < math.cos(across - track.course) < 0.95):
            # One that has stood there for long is waiting for something else.
            probability = 0.3 if plain.speed else 0.09 * math.exp(-track.stood_s / 5)
            yield plain._replace(probability=probability, course=across, acceleration=1.5, top_speed=_WALKING_MPS)


def _ways(plain: Intent, matches: Sequence[Match], lanes: LaneMap) -> list[Intent]:
    """Along each chain of lanes that fits, and into the next lane if it drifts that way."""
    reach_m = (plain.speed + 3) * FORESIGHT_S
    weighed = [
        (share * math.exp(matches[0].misfit - match.misfit), match, chain)
        for match in matches
        if match.misfit < matches[0].misfit + 3
        for share, chain in _chains(lanes, (match.lane,), reach_m + match.station_m)
    ]
    weighed = sorted(weighed, key=lambda each: -each[0])[:_MOST_WAYS]
    total, ways = sum(each[0] for each in weighed), []
    for weight, match, chain in weighed:
        offset_m, sideways = match.offset_m, plain.speed * math.sin(match.error_rad)
        drifted_m, probability = offset_m + sideways * _DRIFT_S, weight / total
        in_junction = lanes.lanes[match.lane].turn in ("left", "right")
        end_m = within(offset_m + 2 * sideways * _DRIFT_S, min(offset_m, 0), max(offset_m, 0)) * (
            0.5 if in_junction else 1
        )
        motion = *plain[3:-4], match.station_m, offset_m
        outwards = abs(sideways) > _DRIFTING_MPS and offset_m * sideways > -0.3 * abs(sideways)
        if outwards and match is matches[0] and not in_junction:
            leaving = probability * within((abs(drifted_m) - 0.6) / 1.2, 0, 0.9)
            next_lane_m = math.copysign(2 * match.half_width_m, sideways)
            easing_m = plain.speed * within((next_lane_m - offset_m) / sideways, 1, 3)
            ways.append(Intent(plain.user, chain, leaving, *motion, next_lane_m, easing_m))
            probability -= leaving
        ways.append(Intent(plain.user, chain, probability, *motion, end_m, max(plain.speed * _DRIFT_S, 3)))
    return ways


def _chains(lanes: LaneMap, chain: tuple[int, ...], reach_m: float) -> list[tuple[float, tuple[int, ...]]]:
    reach_m -= lanes.lengths_m[chain[-1]]
    successors = lanes.successors[chain[-1]]
    if reach_m <= 0 or not successors or len(chain) == MAX_LINKS:
        return [(1.0, chain)]
    shares = [_TURNING if lanes.lanes[lane].turn in ("left", "right") else 1.0 for lane in successors]
    if sum(len(lanes.successors[lane]) > 1 for lane in chain) > 2:  # too far on to tell apart
        return _chains(lanes, (*chain, successors[shares.index(max(shares))]), reach_m)
    return [
        (share / sum(shares) * onward, longer)
        for share, lane in zip(shares, successors, strict=True)
        for onward, longer in _chains(lanes, (*chain, lane), reach_m)
    ]


def _paces(way: Intent, track: Track, lanes: LaneMap) -> Iterator[Intent]:
    """It goes on as it does now, or stops at its line, or ceases to brake, or pulls away."""
    line_m, must_stop = _line_ahead(way, track, lanes)
    asked_mps2 = way.speed**2 / (2 * max(line_m, 0.3))
    able = within((_RUNS_MPS2 - min(asked_mps2, 2 * asked_mps2 + way.acceleration)) / (_RUNS_MPS2 - _STOPS_MPS2), 0, 1)
    braking = within(-way.acceleration / (2 * _BRAKING_MPS2), 0, 1)
    hurrying = way.acceleration > _BRAKING_MPS2 and line_m < 3 + 2 * way.speed
    gives_way = 0.1 + 0.8 * able * (not hurrying) if line_m < math.inf else 0.3 + 0.4 * braking
    limit = lanes.lanes[way.chain[0]].speed_limit_mps
    top_speed, left = max(way.speed + 1, limit), way.probability

    def paced(share: float, acceleration: float, lasts_s: float, top: float, stop_m: float = math.inf) -> Intent:
        pace = acceleration, lasts_s, top, stop_m, gives_way
        return Intent(way.user, way.chain, left * share, way.speed, *pace, *way[-5:])

    if must_stop and not hurrying:
        yield paced(able, way.acceleration, way.lasts_s, top_speed, max(line_m, 0.0))
        left *= 1 - able
    elif line_m == math.inf and way.speed < 0.7 * min(limit, _TOWN_MPS) and math.cos(track.course) < 0.85:
        share = 0.3 * math.exp(-track.stood_s / 6) if way.acceleration > -_BRAKING_MPS2 else 0.0
        pulling = max(way.acceleration, _PULLING_AWAY_MPS2)
        yield paced(share, pulling, 6.0, min(limit, 14.0))
        left *= 1 - share
    if way.acceleration < -_BRAKING_MPS2:
        yield paced(0.3, 0.0, way.lasts_s, top_speed)
        yield paced(0.7, way.acceleration, 2.5, top_speed)
    else:
        yield paced(1.0, way.acceleration, way.lasts_s, top_speed)


def _line_ahead(way: Intent, track: Track, lanes: LaneMap) -> tuple[float, bool]:
    """From its bumper to where it has to give way, and whether it has to stop there whatever our car does."""
    end_m = -way.station_m - track.length / 2
    for index in way.chain:
        lane = lanes.lanes[index]
        if lane.turn == "left" and end_m > -3:
            return end_m + 3, False
        end_m += lanes.lengths_m[index]
        if end_m > -1 and (lane.control in ("yield", "stop") or lane.signal == "red"):
            return end_m, lane.signal == "red" or (lane.control == "stop" and end_m > 1.5)
    return math.inf, False
