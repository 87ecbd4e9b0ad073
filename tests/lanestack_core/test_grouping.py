from collections import Counter

import numpy as np
import pytest

from lanestack_core.grouping import StampGrouper

PERIOD_S, WAIT_S, TOLERANCE_S = 1 / 36, 0.01, 0.01


def frames(name, start_s=0.0, stop_s=2.0, period_s=PERIOD_S, delay_s=0.02):
    return [(stamp_s + delay_s, name, stamp_s) for stamp_s in np.arange(start_s, stop_s, period_s)]


def play(grouper, arrivals):
    """As a node does: takes after each frame and at each deadline. Gives (time, group) with arrivals as items."""
    groups = []

    def take_until(now_s, end_s):
        while (deadline_s := grouper.deadline_s) is not None and deadline_s <= end_s:
            now_s = max(now_s, deadline_s)
            groups.append((now_s, grouper.take(now_s)))
            assert groups[-1][1]

    arrivals = sorted(arrivals)
    for arrival, end_s in zip(arrivals, [each[0] for each in arrivals[1:]] + [np.inf], strict=True):
        now_s, name, stamp_s = arrival
        grouper.add(name, round(stamp_s * 1e9), arrival, now_s)
        take_until(now_s, end_s)
    return groups


def waits_s(groups, name, after_s=0.0):
    return [time_s - group[name][0] for time_s, group in groups if name in group and time_s > after_s]


def test_cameras_in_step_come_whole_as_soon_as_the_last_arrives():
    groups = play(StampGrouper("abc"), frames("a") + frames("b", delay_s=0.026) + frames("c", 0.001))
    assert [list(group) for _, group in groups] == [["a", "b", "c"]] * 72
    assert max(waits_s(groups, "b")) == 0


@pytest.mark.parametrize(
    "other",
    [[], frames("b", stop_s=0.3), frames("b", delay_s=0.045), frames("b", start_s=PERIOD_S / 2)],
    ids=["absent", "unplugged", "late", "out of step"],
)
def test_a_camera_that_will_not_come_in_time_is_soon_not_waited_for(other):
    groups = play(StampGrouper("ab"), frames("a") + other)
    assert max(waits_s(groups, "a", after_s=0.6)) == 0
    assert (len(waits_s(groups, "a")), len(waits_s(groups, "b"))) == (72, len(other))


def test_a_slower_camera_is_waited_for_only_on_its_turns():
    groups = play(StampGrouper("ab"), frames("a") + frames("b", period_s=3 * PERIOD_S, delay_s=0.024))
    assert ["".join(group) for _, group in groups[6:12]] == ["ab", "a", "a"] * 2
    assert waits_s(groups, "a")[6:12] == pytest.approx([0.004, 0, 0] * 2)


def test_one_lost_frame_splits_no_later_group():
    lossy = frames("b", delay_s=0.024)
    del lossy[10]
    assert Counter(len(group) for _, group in play(StampGrouper("ab"), frames("a") + lossy)) == {2: 71, 1: 1}


def test_silent_cameras_are_named_until_they_return():
    grouper = StampGrouper("abc")
    play(grouper, frames("a") + frames("b", stop_s=1))
    assert grouper.missing(2.0) == ["b", "c"]
    grouper.add("c", 2 * 10**9, None, 2.0)
    assert grouper.missing(2.1) == ["b"]


def test_cameras_are_grouped_again_after_time_goes_back():
    once = frames("a", stop_s=0.5) + frames("b", stop_s=0.5, delay_s=0.024)
    groups = play(StampGrouper("ab"), once + [(at_s + 0.5, *rest) for at_s, *rest in once])
    assert [list(group) for _, group in groups[-16:]] == [["a", "b"]] * 16


def test_a_camera_whose_stamps_keep_going_back_costs_no_other_a_frame():
    grouper = StampGrouper("ab")
    for number in range(10):
        grouper.add("a", number * 10**8, number, number)
        grouper.add("b", 10**9 - number, number, number)
        assert grouper.take_all(number + 0.1) == {"a": number, "b": number}


def random_rig(dice):
    arrivals = []
    for name in "abcdefgh"[: dice.integers(1, 9)]:
        start_s, period_s = dice.choice([0, dice.uniform(0, 0.5), 50]), dice.choice([PERIOD_S, dice.uniform(0.02, 0.2)])
        exposed = frames(name, start_s, start_s + dice.uniform(0.3, 1.5), period_s, dice.uniform(0, 0.08))
        arrivals += [(at_s % 50 + dice.uniform(0, 0.005), *rest) for at_s, *rest in exposed if dice.random() > 0.1]
    return sorted(each for each in arrivals if each[0] < 2)


@pytest.mark.parametrize("seed", range(30))
def test_every_frame_of_any_rig_is_given_once_in_time_and_among_its_like(seed):
    arrivals, grouper = random_rig(np.random.default_rng(seed)), StampGrouper("abcdefgh")
    groups = play(grouper, arrivals)
    assert sorted(item for _, group in groups for item in group.values()) == arrivals
    for time_s, group in groups:
        arrived_s, _, stamps_s = zip(*group.values(), strict=True)
        assert max(arrived_s) <= time_s <= min(arrived_s) + WAIT_S
        assert np.ptp(stamps_s) <= 2 * TOLERANCE_S


@pytest.mark.parametrize("seed", range(30))
def test_a_slow_reader_gets_the_newest_frames_and_the_rest_are_counted(seed):
    dice, grouper = np.random.default_rng(seed), StampGrouper("abcdefgh")
    arrivals, newest, taken = random_rig(dice), {}, Counter()
    for now_s, name, stamp_s in arrivals:
        grouper.add(name, round(stamp_s * 1e9), stamp_s, now_s)
        newest[name] = stamp_s
        if dice.random() < 0.1:
            batch = grouper.take_all(now_s)
            assert batch.items() <= newest.items()
            assert list(batch) == sorted(batch)
            taken.update(batch.keys())
    taken.update(grouper.take_all(99).keys())
    assert taken + grouper.dropped == Counter(name for _, name, _ in arrivals)
