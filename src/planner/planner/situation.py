"""Everything that one round of planning starts from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from lanestack_core.scene import Scene
from lanestack_core.vehicle import Vehicle
from planner.goals import Goal
from planner.learned.model import Model
from planner.motion import Motion
from planner.others.tracks import Track
from planner.settings import PlannerSettings
from planner.solids import Solids


@dataclass(frozen=True, eq=False)
class Situation:
    """`tracks` end with the ghosts. `last_order` has, by id, 1 if the last plan passed before it, or else -1."""

    scene: Scene
    start: Motion
    last_goal: Goal | None
    vehicle: Vehicle
    settings: PlannerSettings
    tracks: Sequence[Track] = ()
    last_order: Mapping[int, int] = field(default_factory=dict)
    model: Model | None = None

    @cached_property
    def solids(self) -> Solids:
        return Solids.of(self.scene)
