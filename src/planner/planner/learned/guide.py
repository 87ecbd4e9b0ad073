"""What the networks tell one search: where to start, and which children to leave out."""

from collections.abc import Iterator

from lanestack_core.arrays import Array
from planner.learned.features import course_features, pruner_inputs
from planner.learned.proposer import proposals
from planner.search.course import Branch, Course
from planner.search.decisions import YIELD
from planner.situation import Situation

DOOMED = 0.9


class Guide:
    """It says nothing without a model, or where the settings switch a part off."""

    def __init__(self, situation: Situation) -> None:
        self._model, self._settings = situation.model, situation.settings
        self._features: dict[Course, Array] = {}

    def proposals(self, course: Course) -> Iterator[tuple[dict[int, int], Array]]:
        if self._model and self._settings.proposals:
            yield from proposals(self._model, course, self._features_of(course), self._settings.proposals)

    def prunes(self, parent: Branch, user: int, decision: int) -> bool:
        """Whether the child very likely leads to no plan that passes the gates. One that yields is always kept."""
        if not (self._model and self._settings.pruning) or decision == YIELD:
            return False
        inputs = pruner_inputs(self._features_of(parent.course), parent, user, decision)
        return bool(self._model.pruner.chance(inputs) > DOOMED)

    def _features_of(self, course: Course) -> Array:
        if course not in self._features:
            self._features[course] = course_features(course)
        return self._features[course]
