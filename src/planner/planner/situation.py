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
    """`tracks` end with the ghosts. `last_order` has, by id, 1 if the last plan passed before it, or else -1.

    `waited_s` is how long the car has been no faster than a creep.
    """

    scene: Scene
    start: Motion
    last_goal: Goal | None
    vehicle: Vehicle
    settings: PlannerSettings
    tracks: Sequence[Track] = ()
    last_order: Mapping[int, int] = field(default_factory=dict)
    model: Model | None = None
    waited_s: float = 0.0

    @property
    def impatience(self) -> float:
        """From 0, until the car has waited for `patience_s`, to 1 after twice as long."""
        return min(max(self.waited_s / max(self.settings.patience_s, 1) - 1, 0), 1)

    @cached_property
    def solids(self) -> Solids:
        return Solids.of(self.scene)
