"""Intents laid out as paths, and as distances along them over time, if nobody reacts to our car."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lanestack_core.compiled import IndexTable, Indices, Stack, Table, Vector, inner, kernel
from planner.lane_map import LaneMap, Packed, trace
from planner.motion import STEP_S
from planner.others.intents import FORESIGHT_S, MAX_LINKS, Intent
from planner.others.tracks import Track
from planner.settings import PlannerSettings

SAMPLES = 64
# The columns of `traits`. The clearance is in metres and the gap in seconds. REACTS and GHOST are 0 or 1.
HALF_LENGTH, HALF_WIDTH, CLEARANCE, GAP, REACTS, GHOST, PROBABILITY, GIVES_WAY = range(8)

_KNOTS = round(FORESIGHT_S / STEP_S) + 1
_PROBABILITY, _SPEED, _ACCELERATION, _LASTS, _TOP, _STOP, _GIVES_WAY, _COURSE, _STATION, _OFFSET, _END, _EASING = range(
    12
)
_LEAST_SPACING_M = 0.4
_CORNERING_MPS2, _BRAKING_MPS2 = 3.5, 2.0
_VULNERABLE = ("pedestrian", "bicycle", "motorcycle")


class Forecast(NamedTuple):
    """One entry for each intent. `poses` are (M, SAMPLES, 4) box poses, `spacing` apart, of which `samples` are used.

    `distance` and `speed` are (M, T), every STEP_S. `user` is the index of the track.
    """

    poses: Stack
    spacing: Vector
    samples: Indices
    distance: Table
    speed: Table
    traits: Table
    user: Indices


def forecast(intents: Sequence[Intent], tracks: Sequence[Track], lanes: LaneMap, settings: PlannerSettings) -> Forecast:
    count, user = len(intents), np.array([intent.user for intent in intents], np.int64)
    numbers = np.array([intent[2:] for intent in intents], float).reshape(count, len(Intent._fields) - 2)
    chains = np.full((count, MAX_LINKS), -1)
    for chain, intent in zip(chains, intents, strict=True):
        chain[: len(intent.chain)] = intent.chain
    own = np.array([(*track[2:5], *_traits(track, settings)) for track in tracks], float).reshape(len(tracks), 9)[user]
    traits = np.concatenate([own[:, 3:], numbers[:, [_PROBABILITY, _GIVES_WAY]]], axis=1)
    tables = np.zeros((count, _KNOTS)), np.zeros((count, _KNOTS)), np.ascontiguousarray(traits)
    laid = Forecast(np.empty((count, SAMPLES, 4)), np.empty(count), np.empty(count, np.int64), *tables, user)
    _lay(laid, lanes.packed, chains, numbers, np.ascontiguousarray(own))
    return laid


def _traits(track: Track, settings: PlannerSettings) -> tuple[float, ...]:
    care = 2.0 if track.label == "pedestrian" else 1.5 if track.label in _VULNERABLE else 1.0
    reacts = settings.others_react and track.label not in ("pedestrian", "unknown")
    margins = care * settings.clearance_m, math.sqrt(care) * settings.time_gap_s
    return track.length / 2, track.width / 2, *margins, reacts, track.label == "ghost"


@kernel
def _lay(laid: Forecast, lanes: Packed, chains: IndexTable, intents: Table, starts: Table) -> None:
    stations, limits = np.empty(SAMPLES), np.empty(SAMPLES)
    for index in range(len(intents)):
        intent, poses = intents[index], laid.poses[index]
        for sample in range(SAMPLES):
            limits[sample] = math.inf
        _drive(intent, limits, 1.0, laid.distance[index], laid.speed[index])
        reach = laid.distance[index, -1]
        spacing = laid.spacing[index] = max(reach / (SAMPLES - 2), _LEAST_SPACING_M)
        count = laid.samples[index] = min(int(reach / spacing) + 2, SAMPLES) if reach else 1
        x, y, yaw = starts[index, 0], starts[index, 1], starts[index, 2]
        for sample in range(count):
            poses[sample, 0] = x + sample * spacing * math.cos(intent[_COURSE])
            poses[sample, 1] = y + sample * spacing * math.sin(intent[_COURSE])
            poses[sample, 2], poses[sample, 3] = math.cos(yaw), math.sin(yaw)
        if chains[index, 0] >= 0 and reach:
            for sample in range(SAMPLES):
                stations[sample] = intent[_STATION] + sample * spacing
            _follow(intent, trace(lanes, chains[index], stations), spacing, poses, limits, count)
            _drive(intent, limits, spacing, laid.distance[index], laid.speed[index])


@inner
def _follow(intent: Vector, centre: Table, spacing: float, poses: Table, limits: Vector, count: int) -> None:
    """Lays all poses but the first beside a lane's centre, and finds the speeds that its bends allow."""
    span = max(int(2.0 / spacing), 1)
    for sample in range(1, count):
        before, after = max(sample - span, 0), min(sample + span, SAMPLES - 1)
        heading = math.atan2(centre[after, 1] - centre[before, 1], centre[after, 0] - centre[before, 0])
        left = (intent[_OFFSET] - intent[_END]) * math.exp(-sample * spacing / intent[_EASING])
        poses[sample, 0] = centre[sample, 0] - (intent[_END] + left) * math.sin(heading)
        poses[sample, 1] = centre[sample, 1] + (intent[_END] + left) * math.cos(heading)
        heading -= math.atan(left / intent[_EASING])
        poses[sample, 2], poses[sample, 3] = math.cos(heading), math.sin(heading)
    for sample in range(count - 2 * span - 1, 0, -1):
        turn = poses[sample, 2] * poses[sample + 2 * span, 3] - poses[sample, 3] * poses[sample + 2 * span, 2]
        cornering = _CORNERING_MPS2 * 2 * span * spacing / (abs(turn) + 1e-6)
        limits[sample + span] = math.sqrt(cornering)
    for sample in range(count - 2, -1, -1):
        limits[sample] = min(limits[sample], math.sqrt(limits[sample + 1] ** 2 + 2 * _BRAKING_MPS2 * spacing))


@inner
def _drive(intent: Vector, limits: Vector, spacing: float, distance: Vector, speed: Vector) -> None:
    speed[0] = intent[_SPEED]
    for knot in range(1, len(speed)):
        last, driven = speed[knot - 1], distance[knot - 1]
        now = last + intent[_ACCELERATION] * math.exp(-knot * STEP_S / intent[_LASTS]) * STEP_S
        now = min(now, max(intent[_TOP], last))
        now = min(now, max(limits[min(int(driven / spacing), SAMPLES - 1)], last - _BRAKING_MPS2 * STEP_S))
        asked = last**2 / (2 * max(intent[_STOP] - driven, 1e-3))
        if asked > _BRAKING_MPS2 / 2 or intent[_STOP] <= driven:
            now = min(now, last - asked * STEP_S)
        speed[knot] = max(now, 0.0)
        distance[knot] = driven + (last + speed[knot]) * STEP_S / 2
