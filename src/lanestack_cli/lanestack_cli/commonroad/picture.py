"""A drive from above, at the step that decided it, over a chart of its speed. Colours are BGR."""

from collections.abc import Callable

import cv2
import numpy as np

from lanestack_cli.commonroad.drive import Drive
from lanestack_cli.commonroad.polygons import as_complex, as_points
from lanestack_cli.commonroad.scenario import Scenario
from lanestack_cli.commonroad.verdict import body
from lanestack_cli.lettering import FAINT_INK, INK, shortened, write
from lanestack_core.arrays import Array
from lanestack_core.drawing import LANE_COLOUR, STATUS_COLOURS, Colour, fill, stroke, tint

_WIDTH, _TITLE, _MAP, _CHART = 1000, 64, 700, 190
_MARGIN_M = 18.0
_TRAIL_S = 2.0
_GROUND: Colour = (33, 24, 18)
_ROAD: Colour = (74, 60, 50)
_ROUTE: Colour = (122, 92, 68)
_BORDER: Colour = (140, 122, 108)
_GOAL: Colour = (220, 110, 210)
_ROAD_USER: Colour = (96, 176, 250)

_Pixels = Callable[[Array], Array]


def draw_drive(scenario: Scenario, drive: Drive) -> bytes:
    """As PNG."""
    title, above, chart = (np.full((height, _WIDTH, 3), _GROUND, np.uint8) for height in (_TITLE, _MAP, _CHART))
    verdict = drive.verdict
    words = f"{scenario.id} at {verdict.step * scenario.step_s:.1f} s: {verdict.outcome}, {verdict.detail}"
    colour = STATUS_COLOURS["ok" if verdict.outcome == "reached" else "stop"]
    write(title, shortened(words.removesuffix(", "), 18, _WIDTH - 32), (16, 20), 18, colour)
    legend = {"goal": _GOAL, "driven": STATUS_COLOURS["ok"], "plan": LANE_COLOUR, "others": _ROAD_USER}
    for index, (name, ink) in enumerate(legend.items()):
        write(title, name, (16 + 80 * index, 48), 14, ink)
    pixels = _view(drive)
    _draw_roads(above, pixels, scenario, drive)
    _draw_others(above, pixels, scenario, drive)
    _draw_car(above, pixels, drive)
    _draw_speed(chart, scenario.step_s, drive)
    return cv2.imencode(".png", np.vstack([title, above, chart]))[1].tobytes()


def _view(drive: Drive) -> _Pixels:
    """North is up. It holds the drive, and the goal's nearest corner."""
    shown = np.array([complex(car.x, car.y) for car in drive.states])
    if areas := drive.route.goal.areas:
        corners = np.concatenate(areas)
        shown = np.append(shown, corners[np.abs(corners - shown[-1]).argmin()])
    low, high = as_points(shown).min(axis=0) - _MARGIN_M, as_points(shown).max(axis=0) + _MARGIN_M
    scale, middle = min(np.array([_WIDTH, _MAP]) / (high - low)), as_complex((low + high) / 2)
    return lambda points: as_points((points - middle).conj() * scale + complex(_WIDTH, _MAP) / 2)


def _draw_roads(canvas: Array, pixels: _Pixels, scenario: Scenario, drive: Drive) -> None:
    lanes = scenario.roads.lanes
    for ids, colour in ((list(lanes), _ROAD), (list(drive.route.lanelets), _ROUTE)):
        for id in ids:
            fill(canvas, pixels(lanes[id].outline), colour)
    for lane in lanes.values():
        for side in (lane.lanelet.left, lane.lanelet.right):
            stroke(canvas, pixels(as_complex(side)), _BORDER)
    opacity = np.zeros(canvas.shape[:2], np.uint8)
    for area in (area for goal in scenario.problem.goals for area in goal.areas):
        fill(opacity, pixels(area), [80])
        stroke(opacity, pixels(np.append(area, area[0])), (255, 255, 255), 2)
    tint(canvas, opacity, _GOAL)
    metre = float(np.ptp(pixels(np.array([0j, 1 + 0j]))[:, 0]))
    stroke(canvas, np.array([[16, _MAP - 12], [16 + 10 * metre, _MAP - 12]]), INK, 2)
    write(canvas, "10 m", (16, _MAP - 26), 13)


def _draw_others(canvas: Array, pixels: _Pixels, scenario: Scenario, drive: Drive) -> None:
    step = drive.verdict.step
    for earlier in range(step - round(_TRAIL_S / scenario.step_s), step):
        for other in scenario.recording.at(earlier):
            for box in [] if other.is_static else other.boxes():
                fill(canvas, pixels(box._replace(length=0.25, width=0.25).corners()), _ROAD_USER)
    for other in scenario.recording.at(step):
        for outline in other.outlines():
            fill(canvas, pixels(outline), STATUS_COLOURS["stop"] if other.id == drive.verdict.obstacle else _ROAD_USER)
            x, y = pixels(outline).mean(axis=0)
            write(canvas, str(other.id), (x, y), 11, _GROUND, "centre")


def _draw_car(canvas: Array, pixels: _Pixels, drive: Drive) -> None:
    path = pixels(np.array([complex(car.x, car.y) for car in drive.states]))
    for index, plan in enumerate(drive.plans):
        stroke(canvas, path[index : index + 2], STATUS_COLOURS[plan.status], 2)
    decisive = drive.verdict.step - drive.states[0].step
    start = body(drive.states[0]).corners()
    stroke(canvas, pixels(np.append(start, start[0])), INK)
    fill(canvas, pixels(body(drive.states[decisive]).corners()), INK)
    plan, car = drive.plans[max(decisive - 1, 0)], drive.states[max(decisive - 1, 0)]
    stroke(canvas, pixels(car.axle + (plan.x + 1j * plan.y) * np.exp(1j * car.yaw)), LANE_COLOUR)


def _draw_speed(canvas: Array, step_s: float, drive: Drive) -> None:
    goal, left, right, top, bottom = drive.route.goal, 70, _WIDTH - 40, 16, _CHART - 30
    times, speeds = np.array([[car.step * step_s, car.speed_mps] for car in drive.states]).T
    last_s = max(times[-1], min(goal.steps[1] * step_s, 2 * times[-1]))
    slowest, fastest = goal.speed_mps or (0.0, np.inf)
    top_mps = 2 * np.ceil(max(speeds.max(), slowest) / 2 + 0.5)

    def pixels(time_s: Array, speed_mps: Array) -> Array:
        across = np.interp(time_s, [times[0], last_s], [left, right])
        return np.column_stack([across, np.interp(speed_mps, [0, top_mps], [bottom, top])])

    window = np.array(goal.steps)[[0, 1, 1, 0, 0]] * step_s
    stroke(canvas, pixels(window, np.array([slowest, slowest, fastest, fastest, slowest])), _GOAL, 2)
    for share in (0, 0.5, 1):
        level = pixels(np.array([times[0], last_s]), np.full(2, share * top_mps))
        stroke(canvas, level, _ROAD)
        write(canvas, f"{share * top_mps:g} m/s", (left - 8, level[0, 1]), 13, FAINT_INK, "right")
    for time_s, across in zip(np.linspace(times[0], last_s, 6), np.linspace(left, right, 6), strict=True):
        write(canvas, f"{time_s:.1f} s", (across, bottom + 16), 13, FAINT_INK, "centre")
    stroke(canvas, pixels(np.full(2, drive.verdict.step * step_s), np.array([0, top_mps])), FAINT_INK)
    line = pixels(times, speeds)
    for index, plan in enumerate(drive.plans):
        stroke(canvas, line[index : index + 2], STATUS_COLOURS[plan.status], 2)
