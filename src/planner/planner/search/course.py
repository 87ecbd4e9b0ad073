"""A goal made ready for the search: the path to it, who is in the way of that, and how to drive it under bounds."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lanestack_core.arrays import Array
from planner.goals import Goal, Stop
from planner.motion import TIMES_S
from planner.others.forecast import PROBABILITY, Forecast
from planner.others.ghosts import Walker, walker_speeds
from planner.pedals import DISTANCE, SPEED, Pedals, press
from planner.reference import STATIONS_M, STEP_M
from planner.search import bounds as rows
from planner.search.arrival import Target, arrival
from planner.search.conflicts import LOW, Body, conflict_map
from planner.search.decisions import DECISIONS, LEADS, LIKELY, TOUCH_LOW, YIELD, Manners, encounters
from planner.search.interplay import NOBODY, Outcome, roll_out
from planner.search.speed_profile import refine
from planner.situation import Situation
from planner.solids import first_blocked
from planner.speed_limit import STEERING_SHARE, WALK_MPS, approached, bend_speeds, road_speeds
from planner.steering import CURVATURE, FREELY, OFFSET, STATION, Steering, steer

ITERATIONS = 25

_TRACKING = 0.8  # a branch closes a gap to the path in this share of the distance in which the path closes one
_TOO_FAST, _STRAYING_M = 1.05, 0.2
_TOLERANCE_M, _HOPELESS_M = 0.3, 2.5
_CUTS_IN_KNOT = 12
_EDGING_MPS, _SHOULDER_M = 0.7, 0.3
_RECOVERY_S = 1.6  # from too little room behind the vehicle ahead


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What all courses of one round share. `kept_mps` is the speed that the car had, and `creeps_m` how far it may
    edge into a ghost's way.
    """

    situation: Situation
    others: Forecast
    walkers: list[Walker]
    target: Target | None
    kept_mps: float
    creeps_m: float


@dataclass(frozen=True, eq=False)
class Branch:
    """A node of the tree. `decided` has one of DECISIONS, or NOBODY, for each track. `label` says what it adds."""

    course: "Course"
    parent: "Branch | None"
    label: str
    decided: Array
    bounds: Array
    profile: Array
    path: Array
    outcome: Outcome


class Course:
    """`limit` has a speed for every STEP_M. `free` is the profile on an empty road, and `root` follows the leaders.

    For the first `edging_m` the car walks, so that it can steer out of a tight place.
    """

    def __init__(self, goal: Goal, response_s: float, around: Surroundings, edging_m: float = 0.0) -> None:
        situation = self._situation = around.situation
        vehicle, settings, start = situation.vehicle, situation.settings, situation.start
        self.others, self.urgent = around.others, Pedals.urgent(vehicle)
        self.comfortable = Pedals.comfortable(vehicle, settings).after(start.acceleration, self.urgent)
        self.edging_m = edging_m
        self.steering = Steering.of(vehicle, start.curvature, start.speed, response_s)
        self.terms = rows.terms(start.speed, self.comfortable, self.urgent, settings)
        self._gentlest, self._utmost = self._reach(self.comfortable), self._reach(self.urgent)
        self._hopeless_m = _HOPELESS_M + TIMES_S + settings.time_gap_s * start.speed
        self._bends = bend_speeds(goal.reference.curvature, vehicle, settings)
        self._bends[: round(edging_m / STEP_M)] = _EDGING_MPS
        self.path = self._lay(goal, np.minimum(self._bends, road_speeds(goal, around.kept_mps, vehicle, settings)))
        if goal.lanes and _strays(self.path[OFFSET]):  # the wheels cannot keep up, so the car slows for its own path
            self.path = self._lay(goal, np.zeros(len(STATIONS_M)), 0.9 * STEERING_SHARE)
            steered = np.concatenate([self.path[CURVATURE], goal.reference.curvature[self.path.shape[1] :]])
            self._bends = np.minimum(self._bends, bend_speeds(steered, vehicle, settings))
        if start.speed > _TOO_FAST * self._bends[0] + 0.2:  # the brakes are to come on, and off again, promptly
            self.comfortable = self.comfortable._replace(jerk=self.urgent.jerk)
        self._tracking = self.steering._replace(response_m=_TRACKING * self.steering.response_m)
        self.goal = goal = self._stopping_at_solids(self._stopping_at_the_end(goal))
        body = Body.of(vehicle)
        self.arrival = arrival(around.target, self.path[:CURVATURE], body.middle_m, start.speed)
        self.lawful = road_speeds(goal, max(around.kept_mps, self.arrival.pace_mps), vehicle, settings)
        wary = np.minimum(self.lawful, walker_speeds(around.walkers, vehicle, settings.reaction_s))
        self.limit = np.minimum(self._bends, approached(wary, vehicle, settings))

        self.conflicts = conflict_map(self.path, body, around.others, around.creeps_m)
        meeting = np.flatnonzero(self.conflicts[:, LOW].min(axis=1) < math.inf)
        manners = Manners(settings.standing_gap_m, rows.GENTLE * self.comfortable.braking)
        self.met = encounters(self.conflicts, around.others, meeting, manners)
        self.users = around.others.user[meeting]
        self.free = self.drive(self.arrival.bounds, self.comfortable.hold(start, 0.0))
        self.root = self._root()

    def decide(
        self, parent: Branch, decisions: Mapping[int, int], label: str, seed: Array | None = None, anyway: bool = False
    ) -> Branch | None:
        """The child with these further decisions by track. One that the car cannot nearly keep needs `anyway`."""
        bounds, decided = self.bounds_with(parent.bounds, decisions), parent.decided.copy()
        decided[list(decisions)] = list(decisions.values())
        short = self._utmost[: rows.ROOM] - bounds[: rows.ROOM]
        short = np.where(bounds[: rows.ROOM] < parent.bounds[: rows.ROOM], short, 0)
        if not anyway and (short > self._hopeless_m).any():
            return None
        profile = self.drive(bounds, parent.profile if seed is None else seed)
        return self.branch(parent, label, decided, bounds, profile)

    def bounds_with(self, bounds: Array, decisions: Mapping[int, int]) -> Array:
        for user, decision in decisions.items():
            for each in np.flatnonzero(self.users == user).tolist():
                bounds = np.minimum(bounds, self.met.bounds[len(DECISIONS) * each + decision])
        return bounds

    def drive(self, bounds: Array, seed: Array, iterations: int = ITERATIONS) -> Array:
        """The profile for these bounds: a comfortable one, unless only the vehicle's own limits keep them."""
        bounds = bounds.copy()
        firm = np.maximum(bounds[: rows.HEADWAY], self._utmost, out=bounds[: rows.HEADWAY])
        if (self._gentlest <= firm + _TOLERANCE_M).all():
            profile = self._solve(self.comfortable, bounds, seed, iterations)
            bends = np.interp(profile[DISTANCE], STATIONS_M, self._bends)
            strays = (profile[DISTANCE] > bounds[[rows.BEHIND, rows.EARLY]] + 2 * _TOLERANCE_M).any()
            if not strays and (profile[SPEED] <= _TOO_FAST * bends + 0.2).all():
                return profile
        return self._solve(self.urgent, bounds, seed, iterations)

    def branch(
        self,
        parent: Branch | None,
        label: str,
        decided: Array,
        bounds: Array,
        profile: Array,
        curvatures: Array = FREELY,
    ) -> Branch:
        path = steer(self.path, self._tracking, TIMES_S, profile[SPEED], curvatures)
        laid_m = STATIONS_M[: self.path.shape[1]]
        path[OFFSET] += np.interp(path[STATION], laid_m, self.path[OFFSET])
        path[STATION] = np.interp(path[STATION], laid_m, self.path[STATION])
        outcome = roll_out(profile, self.met, self.conflicts, self.others, decided, self.urgent)
        return Branch(self, parent, label, decided, bounds, profile, path, outcome)

    def _solve(self, pedals: Pedals, bounds: Array, seed: Array, iterations: int) -> Array:
        start = self._situation.start
        first = press(pedals, start.speed, start.acceleration, seed, False)
        aim = refine(first, bounds, self.terms, self.limit, pedals, iterations)
        return press(pedals, start.speed, start.acceleration, aim, True)

    def _reach(self, pedals: Pedals) -> Array:
        """The least that BEHIND, AHEAD and ROOM can be."""
        start = self._situation.start
        least = rows.quantities(self.terms[: rows.HEADWAY], pedals.hold(start, -pedals.braking))
        least[rows.AHEAD] = -pedals.hold(start, pedals.acceleration)[DISTANCE]
        return least

    def _lay(self, goal: Goal, limit: Array, steering_share: float = 1.0) -> Array:
        """The path at about the speeds to come, with a column every STEP_M, as far as the car could get and stop."""
        speed, pedals = self._situation.start.speed, self.urgent
        stations = STATIONS_M[: round((10 - self._utmost[rows.AHEAD, -1] + speed**2 / 8) / STEP_M)]
        slowest = np.sqrt(np.maximum(speed**2 - 1.4 * pedals.braking * stations, 0))
        speeds = np.minimum(
            np.maximum(limit[: len(stations)], slowest), np.sqrt(speed**2 + pedals.acceleration * stations)
        )
        speeds = np.maximum(speeds, _EDGING_MPS if self.edging_m else WALK_MPS)
        times = np.concatenate([[0.0], (2 * STEP_M / (speeds[1:] + speeds[:-1])).cumsum()])
        steering = self.steering._replace(turn_per_s=steering_share * self.steering.turn_per_s)
        return steer(goal.reference.table, steering, times, speeds, FREELY)

    def _stopping_at_the_end(self, goal: Goal) -> Goal:
        """Of the lane that the car is leaving, if the path is not out of it by then."""
        vehicle = self._situation.vehicle
        offset_m = np.interp(goal.room_m, self.path[STATION], np.abs(self.path[OFFSET]), right=0)
        is_late = offset_m + vehicle.width_m / 2 > goal.half_width_m + _SHOULDER_M
        stop = Stop(goal.room_m - vehicle.front_m, "the lane ends")
        return replace(goal, stops=(*goal.stops, stop)) if is_late else goal

    def _stopping_at_solids(self, goal: Goal) -> Goal:
        vehicle, settings = self._situation.vehicle, self._situation.settings
        blocked_m = STEP_M * first_blocked(self._situation.solids, self.path, vehicle.front_m, vehicle.width_m / 2)
        stop = Stop(blocked_m - settings.standing_gap_m / 2, "the way is blocked")
        return replace(goal, stops=(*goal.stops, stop)) if blocked_m < math.inf else goal

    def _leading(self) -> Array:
        """Of the encounters: those likely to be ahead in our way now, and those more likely than not to be so soon."""
        probability = self.others.traits[self.met.intent, PROBABILITY]
        followed = self.met.bounds[YIELD :: len(DECISIONS), rows.HEADWAY, _CUTS_IN_KNOT] < math.inf
        ahead = (self.met.spans[:, TOUCH_LOW, : _CUTS_IN_KNOT + 1] > self.free[DISTANCE, : _CUTS_IN_KNOT + 1]).all(
            axis=1
        )
        return np.asarray(
            np.where(self.met.role == LEADS, probability >= LIKELY, followed & ahead & (probability > 0.5))
        )

    def _root(self) -> Branch:
        bounds = self.arrival.bounds.copy()
        for stop in self.goal.stops:
            distance_m = np.interp(
                stop.station_m, self.path[STATION], STATIONS_M[: self.path.shape[1]], right=stop.station_m
            )
            for row in (rows.STOPPABLE, rows.BEHIND)[: 1 + stop.binding]:
                bounds[row] = np.minimum(bounds[row], distance_m)
        leading = self._leading()
        decided = np.full(len(self._situation.tracks), NOBODY)
        decided[self.users[leading]] = YIELD
        bounds = self.bounds_with(bounds, dict.fromkeys(self.users[leading].tolist(), YIELD))
        lacking_m = max(self._utmost[rows.ROOM, 0] - bounds[rows.ROOM, 0], 0)
        relief = lacking_m * np.exp(-TIMES_S / _RECOVERY_S)
        bounds[rows.ROOM] += relief
        profile = self.free
        if (rows.quantities(self.terms, profile)[: rows.EARLY] > bounds[: rows.EARLY]).any():
            profile = self.drive(bounds, profile)
        return self.branch(None, self.goal.name + ", edging out" * bool(self.edging_m), decided, bounds, profile)


def _strays(offsets_m: Array) -> bool:
    """Whether a path overshoots its reference, or leaves it further than it starts."""
    return bool(
        offsets_m.max() > max(offsets_m[0], 0) + _STRAYING_M or offsets_m.min() < min(offsets_m[0], 0) - _STRAYING_M
    )
