"""The closed loop: one plan at each of a scenario's steps."""

import time
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from lanestack_cli.commonroad.car import Car, follow
from lanestack_cli.commonroad.observer import Observer, destination
from lanestack_cli.commonroad.problem import MAX_STEPS
from lanestack_cli.commonroad.route import Route, choose_route
from lanestack_cli.commonroad.scenario import Scenario
from lanestack_cli.commonroad.tuning import VEHICLE, planner_settings
from lanestack_cli.commonroad.verdict import Verdict, judge
from lanestack_core.scene import Scene
from lanestack_core.trajectory import Trajectory
from planner.destination import Destination
from planner.stage import PlannerStage


class Planner(Protocol):
    def process(self, scene: Scene, destination: Destination | None, /) -> Trajectory: ...


@dataclass(frozen=True, eq=False)
class Drive:
    """`plans` has the plan that was made in each of the `states` but the last, and `planning_s` how long it took."""

    states: tuple[Car, ...]
    plans: tuple[Trajectory, ...]
    planning_s: tuple[float, ...]
    route: Route
    verdict: Verdict

    @property
    def statuses(self) -> dict[str, int]:
        return dict(Counter(plan.status for plan in self.plans))


def drive_scenario(
    scenario: Scenario, settings: Mapping[str, object] | None = None, planner: Planner | None = None
) -> Drive:
    """Until a goal is met, or the time for all has passed. `settings` override those for recorded traffic."""
    planner = planner or PlannerStage(planner_settings(settings), VEHICLE)
    roads, goals, step_s = scenario.roads, scenario.problem.goals, scenario.step_s
    observer, car = Observer(roads, step_s), scenario.problem.start
    states, plans, planning_s = [car], [], []
    route, met = None, any(goal.is_met(car) for goal in goals)
    while True:
        if route is None or route.goal.steps[1] <= car.step:
            route = choose_route(roads, car, [goal for goal in goals if goal.steps[1] > car.step] or goals, step_s)
            aim = destination(roads, route, step_s)
        scene = observer.scene(car, route, scenario.recording.at(car.step))
        began_s = time.perf_counter()
        plans.append(planner.process(scene, aim))
        planning_s.append(time.perf_counter() - began_s)
        car = follow(car, plans[-1], step_s)
        states.append(car)
        met = met or any(goal.is_met(car) for goal in goals)
        if met or len(plans) == MAX_STEPS or all(goal.steps[1] <= car.step for goal in goals):
            return Drive(tuple(states), tuple(plans), tuple(planning_s), route, judge(scenario, states))
