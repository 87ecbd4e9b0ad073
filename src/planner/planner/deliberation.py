"""One round of planning: goals, forecasts and ghosts, the search, and the optimiser. It keeps what the next needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lanestack_core.scene import Lane
from lanestack_core.vehicle import Vehicle
from planner.explanation import Explanation
from planner.goals import Goal
from planner.lane_map import LaneMap
from planner.options.free_space import free_space_goals
from planner.options.graph import GraphGoals
from planner.options.lines import line_goals
from planner.options.stop_lines import StopLines
from planner.options.swerves import swerved
from planner.others.forecast import forecast
from planner.others.ghosts import hidden_vehicles, hidden_walkers, maybe_standing, screens_among
from planner.others.intents import intents
from planner.others.sight import Sight
from planner.others.tracks import Track
from planner.reference import STEP_M
from planner.scoring import Scorer
from planner.search.arrival import Target
from planner.search.course import Course, Surroundings
from planner.search.decisions import GO, YIELD
from planner.search.interplay import NOBODY
from planner.search.tree import Scored, Tree
from planner.settings import PlannerSettings
from planner.situation import Situation
from planner.smoothing import smoothed
from planner.speed_limit import WALK_MPS
from planner.steering import SLOWEST_MPS

_LINE_RESPONSES_S = 0.8, 1.3, 2.0
_EDGING_RESPONSE_S, _EDGING_M = 0.4, 3.0
_RESPONSES, _HASTY = 4.0, 0.6  # that a change of lane takes, and the share to which one may be cut
_POOR = 3.0  # a plan that costs less is not worth looking into other lanes for
_WAITS_S, _CREEPS_M = 1.5, 2.5
_BEYOND_SIGHT_M = 60.0


@dataclass(frozen=True, eq=False)
class Round:
    situation: Situation
    tree: Tree
    winner: Scored
    ghosts: Sequence[Track]

    def explanation(self) -> Explanation:
        tracks, front_m = self.situation.tracks, self.situation.vehicle.front_m
        return Explanation.of(self.tree.nodes, self.winner, self.ghosts, self.tree.expansions, tracks, front_m)


class Deliberation:
    def __init__(self, settings: PlannerSettings, vehicle: Vehicle, scorer: Scorer) -> None:
        self._settings, self._vehicle, self._scorer = settings, vehicle, scorer
        self._stop_lines = StopLines(vehicle)
        self._order: dict[int, int] = {}
        self._decisions: dict[int, int] = {}
        self._moved_ns: int | None = None

    def plan(self, situation: Situation, target: Target | None, kept_mps: float, deadline: float) -> Round | None:
        """None if the scene offers no goal."""
        lanes = LaneMap(situation.scene.lanes)
        goals, other_goals = self._goals(situation, lanes, target)
        if not goals:
            return None
        around = self._surroundings(replace(situation, last_order=self._order), lanes, goals[0], target, kept_mps)
        tracks = around.situation.tracks
        earlier = {user: self._decisions[track.id] for user, track in enumerate(tracks) if track.id in self._decisions}

        tree = Tree(around.situation, self._scorer, deadline)
        tree.plant(self._courses(goals, situation, lanes, around), earlier)
        tree.grow(self._settings.expansions * 2 // 3)
        if (tree.best.score.violation or tree.best.score.total > _POOR) and not tree.out_of_time:
            tree.plant(self._courses(other_goals(), situation, lanes, around), earlier)
        tree.grow(self._settings.expansions)
        tree.add([smoothed(tree.best.branch, self._settings.clearance_m / 2)])

        self._remember(tree.best, tracks)
        ghosts = [*tracks[len(situation.tracks) :], *(walker.track for walker in around.walkers)]
        return Round(around.situation, tree, tree.best, ghosts)

    def _goals(
        self, situation: Situation, lanes: LaneMap, target: Target | None
    ) -> tuple[list[Goal], Callable[[], list[Goal]]]:
        scene, middle = situation.scene, target.middle if target else None
        self._stop_lines.keep_only(lanes.index)
        if lanes.lanes and (graph := GraphGoals(situation, lanes, self._stop_lines, target)).first:
            return graph.first, graph.others
        return line_goals(scene, self._settings) or free_space_goals(scene.drivable, self._vehicle, middle), list

    def _surroundings(
        self, situation: Situation, lanes: LaneMap, goal: Goal, target: Target | None, kept_mps: float
    ) -> Surroundings:
        settings, vehicle, tracks, walkers = self._settings, self._vehicle, list(situation.tracks), []
        roads = lanes if goal.lanes or not tracks else _road_along(goal, settings.lane_width_m)
        futures = intents(tracks, roads)
        if settings.ghosts:
            sight = Sight.of(tracks, situation.solids.standing, vehicle)
            walkers = hidden_walkers(
                goal, maybe_standing(tracks, situation.start.speed), lanes, sight, vehicle, settings
            )
            screens = screens_among(tracks) if situation.start.speed > 2 * settings.creep_speed_mps else []
            for ghost, intent in hidden_vehicles(goal, lanes, sight, screens) if goal.lanes else ():
                futures.append(intent._replace(user=len(tracks)))
                tracks.append(ghost)
        stamp_ns = situation.scene.stamp_ns
        if self._moved_ns is None or situation.start.speed > settings.creep_speed_mps:
            self._moved_ns = stamp_ns
        situation = replace(situation, tracks=tracks, waited_s=(stamp_ns - self._moved_ns) * 1e-9)
        others = forecast(futures, tracks, roads, settings)
        return Surroundings(situation, others, walkers, target, kept_mps, _CREEPS_M * (situation.waited_s > _WAITS_S))

    def _courses(
        self, goals: Sequence[Goal], situation: Situation, lanes: LaneMap, around: Surroundings
    ) -> list[Course]:
        areas, speed = around.target.areas if around.target else (), situation.start.speed
        bent = [each for goal in goals for each in swerved(goal, situation, lanes, areas)]
        courses = [Course(goal, response_s, around) for goal in bent for response_s in self._responses_s(goal, speed)]
        if speed < 2 * WALK_MPS:
            aside = [goal for goal in bent if goal.lanes and (goal.swerve_m or abs(goal.reference.points[0]) > 1)]
            courses += [Course(goal, _EDGING_RESPONSE_S, around, _EDGING_M) for goal in aside]
        return courses

    def _responses_s(self, goal: Goal, speed: float) -> Sequence[float]:
        """Lines are uncertain, so the costs choose how closely to follow them. A change is slower, given room."""
        if not goal.lanes:
            return _LINE_RESPONSES_S
        usual_s = self._settings.steering_response_s
        slower_s = usual_s * float(np.interp(abs(goal.reference.points[0]), (0.5, 2), (1, 1.5)))
        return [min(slower_s, max(goal.room_m / (_RESPONSES * max(speed, SLOWEST_MPS)), _HASTY * usual_s))]

    def _remember(self, winner: Scored, tracks: Sequence[Track]) -> None:
        orders, decided = winner.branch.outcome.order.tolist(), winner.branch.decided.tolist()
        self._order = {track.id: order for track, order in zip(tracks, orders, strict=True) if order}
        self._decisions = {
            track.id: decision
            if decision != NOBODY and (decision == YIELD) == (order < 0)
            else GO
            if order > 0
            else YIELD
            for track, order, decision in zip(tracks, orders, decided, strict=True)
            if order
        }


def _road_along(goal: Goal, lane_width_m: float) -> LaneMap:
    """Without a lane graph, others are taken to drive in lanes beside our own, either way."""
    rows = slice(0, round(min(goal.known_m + _BEYOND_SIGHT_M, 200) / STEP_M), 2)
    points, along = goal.reference.points[rows], np.exp(1j * goal.reference.heading[rows])
    points, along = np.append(points[0] - _BEYOND_SIGHT_M * along[0], points), np.append(along[0], along)
    centres = [(points + 1j * along * lane_width_m * lane)[:, None].view(float) for lane in range(-2, 3)]
    both_ways, half_width_m = centres + [centre[::-1] for centre in centres], np.full(len(points), lane_width_m / 2)
    return LaneMap([Lane(id, centre, half_width_m) for id, centre in enumerate(both_ways)])
