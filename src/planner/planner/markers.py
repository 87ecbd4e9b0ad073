"""The plan, and why it won, for RViz."""

from collections.abc import Iterator

import numpy as np

from lanestack_core.arrays import Array
from lanestack_core.ros import Fields
from lanestack_core.ros.markers import line_marker, marker_array_fields, text_marker
from lanestack_core.trajectory import Trajectory
from lanestack_core.vehicle import Vehicle
from planner.explanation import Explanation
from planner.others.tracks import Track

_COLOURS = {"ok": (0.2, 0.85, 0.5), "degraded": (1.0, 0.7, 0.2), "stop": (1.0, 0.3, 0.3)}
_WINNER, _RUNNER_UP, _PASSED, _FAILED = (0.2, 0.85, 0.5, 1), (0.4, 0.7, 1, 1), (0.8, 0.8, 0.8, 0.6), (1, 0.3, 0.3, 0.6)
_GHOST, _YIELD, _TEXT = (0.78, 0.55, 1, 1), (1, 0.7, 0.2, 1), (1, 1, 1, 1)

_EVERY = 3  # steps: each point of a marker is a message of its own, and slow to build
_RISE_M = 0.1  # for each step, so that branches that share a path but not a speed come apart
_SHOWN_M = 100.0
_WHOLE_BAR_M, _ROW_M, _MOST_BARS = 6.0, 1.2, 6


def trajectory_markers(plan: Trajectory, vehicle: Vehicle) -> Fields:
    """A band as wide as the car, coloured by status, with the reason if there is one."""
    colour = _COLOURS[plan.status]
    markers = [line_marker(np.column_stack([plan.x, plan.y]), vehicle.width_m, (*colour, 0.5))]
    if plan.reason:
        markers.append(text_marker(f"{plan.status}: {plan.reason}", vehicle.front_m, 0, (*colour, 1.0)))
    return marker_array_fields(plan.stamp_ns, markers)


def explanation_markers(explanation: Explanation, stamp_ns: int) -> Fields:
    """Each part has a namespace, by which RViz can hide it."""
    parts = {"branches": _branches, "decisions": _decisions, "ghosts": _ghosts, "stops": _stops, "why": _why}
    markers = [marker | {"ns": name} for name, part in parts.items() for marker in part(explanation)]
    return marker_array_fields(stamp_ns, markers)


def outline(track: Track) -> Array:
    """(5, 2): round its box."""
    corners = np.array([1, 1, -1, -1, 1]) * track.length + 1j * np.array([1, -1, -1, 1, 1]) * track.width
    return np.asarray((complex(track.x, track.y) + corners / 2 * np.exp(1j * track.yaw))[:, None].view(float))


def _branches(explanation: Explanation) -> Iterator[Fields]:
    chosen = {explanation.runner_up: _RUNNER_UP, explanation.winner: _WINNER}
    for index, option in enumerate(explanation.options):
        colour = chosen.get(index, _FAILED if option.score.failed else _PASSED)
        marker = line_marker(option.points[::_EVERY], 0.25 if index in chosen else 0.06, colour)
        for row, point in enumerate(marker["points"]):
            point["z"] = row * _EVERY * _RISE_M
        yield marker


def _decisions(explanation: Explanation) -> Iterator[Fields]:
    for track, goes_first, decision, _ in explanation.meetings:
        colour = _WINNER if goes_first else _YIELD
        yield line_marker(outline(track), 0.2, colour)
        yield _above(text_marker(decision, track.x, track.y, colour), track.height + 1.5)


def _ghosts(explanation: Explanation) -> Iterator[Fields]:
    for ghost in explanation.ghosts:
        yield line_marker(outline(ghost), 0.12, _GHOST)
        yield text_marker(f"ghost, {ghost.speed:.0f} m/s", ghost.x, ghost.y, _GHOST)


def _stops(explanation: Explanation) -> Iterator[Fields]:
    for reason, distance_m, bar in explanation.halts:
        if distance_m < _SHOWN_M:
            yield line_marker(bar, 0.3, _FAILED)
            yield text_marker(reason, bar[0, 0], bar[0, 1], _TEXT)


def _why(explanation: Explanation) -> Iterator[Fields]:
    """Words above the car, and to its right a bar for each cost, in the colour of the option that it speaks for."""
    if lines := explanation.in_words():
        yield _above(text_marker("\n".join(lines), -4, 0, _TEXT), 4)
    largest = sorted(explanation.shares().items(), key=lambda each: -abs(each[1]))[:_MOST_BARS]
    for row, (name, share) in enumerate(largest):
        x, colour = 4 - row * _ROW_M, _WINNER if share > 0 else _RUNNER_UP
        yield line_marker(np.array([[x, -12], [x, -12 - _WHOLE_BAR_M * min(abs(share), 1)]]), _ROW_M / 2, colour)
        yield _above(text_marker(f"{name} {share:+.0%}", x, -8, colour), 0)


def _above(marker: Fields, height_m: float) -> Fields:
    marker["pose"]["position"]["z"] = height_m
    return marker
