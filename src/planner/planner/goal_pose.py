"""The goal that a person has set, as with RViz's goal tool, kept as a destination in `odom`."""

from lanestack_core.odometry_buffer import is_finite
from lanestack_core.pose import Pose
from lanestack_core.scene import Scene
from lanestack_core.transform_tree import BASE_LINK, ODOM
from planner.destination import Destination


class GoalPose:
    """A goal holds until the next. One that is refused leaves the last in force, and `warnings` then say why."""

    def __init__(self) -> None:
        self.warnings: list[str] = []
        self._destination: Destination | None = None
        self._base_from_goal: Pose | None = None
        self._odom_from_base: Pose | None = None

    def set(self, frame_id: str, frame_from_goal: Pose | None) -> None:
        """None stands for a pose that could not be read."""
        if frame_id not in (ODOM, BASE_LINK):
            self.warnings = [f"goal refused: its frame is {frame_id[:80]!r}, and must be {ODOM} or {BASE_LINK}"]
        elif frame_from_goal is None:
            self.warnings = ["goal refused: its pose is not finite, or its quaternion is zero"]
        elif frame_id == ODOM:
            self.warnings, self._base_from_goal, self._destination = [], None, Destination.at(frame_from_goal)
        else:
            self.warnings, self._base_from_goal = [], frame_from_goal

    def destination(self, scene: Scene) -> Destination | None:
        """A goal in `base_link` counts from the scene before it, which is the one that the person saw."""
        now = scene.ego.odom_from_base if is_finite(scene.ego) else None
        if self._base_from_goal and (odom_from_base := self._odom_from_base or now):
            self._destination, self._base_from_goal = Destination.at(odom_from_base @ self._base_from_goal), None
        self._odom_from_base = now
        return self._destination
