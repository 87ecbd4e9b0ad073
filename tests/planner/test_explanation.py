import pytest

from lanestack_core.pose import Pose
from lanestack_core.ros.typestore import as_sent
from planner.explanation import Explanation
from planner.goal_pose import GoalPose
from planner.markers import explanation_markers

from .streets import LEFT_TURN, LINE_M, Street, car, crossroads, van, walker

BUSY = Street(crossroads(), [car(5, 75 + 3.5j, -11), van(6, 38 - 2.9j)], LEFT_TURN)


def test_the_shares_are_those_of_what_the_runner_up_pays_more():
    _, found = BUSY.search(at=28, speed=5)
    won, lost = (found.options[each].score for each in (found.winner, found.runner_up))
    assert (won.violation, won.total) <= (lost.violation, lost.total)
    shares = found.shares()
    assert sum(share for share in shares.values() if share > 0) == pytest.approx(1)
    assert list(shares.values()) == sorted(shares.values(), reverse=True)
    assert next(iter(shares)) == max(won.costs, key=lambda name: lost.costs[name] - won.costs[name])
    assert found.runner_up not in found.lineage(found.winner)[-2:]


def test_the_words_name_the_gate_that_decided():
    _, found = Street(users=[walker(5, 22 - 2.5j, 1j)]).search(expansions=0, proposals=0, costs=("progress",), speed=11)
    assert found.in_words()[0].startswith("winner: keep the lane > stop")
    failed = Explanation(found.options, found.winner, runner_up=0)
    assert failed.in_words()[-1].startswith("decided by a gate: a collision may be unavoidable")


def test_on_an_empty_road_there_is_no_runner_up():
    _, found = Street().search()
    assert (found.runner_up, found.shares(), found.in_words()[-1]) == (None, {}, "no other option was different")


def test_the_markers_show_each_part_and_an_empty_explanation_clears_them():
    _, found = Street(crossroads(control="stop"), [car(5, 20, 4), van(6, 30 - 2.9j)]).search(speed=7)
    clear, *markers = as_sent("explanation", explanation_markers(found, 7)).markers
    assert (clear.action, {marker.header.stamp.nanosec for marker in markers}) == (3, {7})
    assert sum(marker.ns == "branches" for marker in markers) == len(found.options)
    texts = {marker.ns: marker for marker in reversed(markers) if marker.text}
    assert (texts["decisions"].text, texts["decisions"].pose.position.x) == ("follow", 20)
    assert texts["stops"].text == "stop sign"
    assert texts["stops"].pose.position.x == pytest.approx(LINE_M - 1, abs=1)
    assert texts["ghosts"].text.startswith("ghost")
    assert texts["why"].text.splitlines() == found.in_words()
    assert len(explanation_markers(Explanation(), 0)["markers"]) == 1


def middle(goal, at, yaw=0.0):
    destination = goal.destination(Street().scene(at=at, yaw=yaw))
    return destination and destination.areas[0].mean(axis=0).tolist()


def test_a_goal_in_base_link_stays_where_it_was_set():
    goal = GoalPose()
    assert middle(goal, 100, 1.5708) is None
    goal.set("base_link", Pose.from_euler(30))
    assert middle(goal, 100 + 1j, 1.5708) == middle(goal, 7) == pytest.approx([100, 30], abs=1e-3)
    early = GoalPose()
    early.set("base_link", Pose.from_euler(30))
    assert middle(early, 5) == pytest.approx([35, 0])


@pytest.mark.parametrize(
    ("frame", "pose", "cause"), [("map", Pose(), "'map'"), ("", Pose(), "''"), ("odom", None, "finite")]
)
def test_a_refused_goal_leaves_the_last_in_force(frame, pose, cause):
    goal = GoalPose()
    goal.set("odom", Pose.from_euler(30, 2))
    goal.set(frame, pose)
    assert cause in goal.warnings[0]
    assert middle(goal, 5) == pytest.approx([30, 2])
    goal.set("odom", Pose())
    assert goal.warnings == []
