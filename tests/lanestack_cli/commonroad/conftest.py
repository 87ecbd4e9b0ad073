import cmath
from types import SimpleNamespace

import numpy as np
import pytest

from lanestack_cli.commonroad import read_scenario
from lanestack_core.trajectory import Trajectory


def tags(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items() if value is not None)


def point(at, name="point"):
    return tags(**{name: tags(x=complex(at).real, y=complex(at).imag)})


def rectangle(length, width, centre=0, yaw=0):
    return tags(rectangle=tags(length=length, width=width, orientation=yaw) + point(centre, "center"))


def polygon(*corners):
    return tags(polygon="".join(map(point, corners)))


def state(name, time, at=None, **values):
    """A pair is an interval, and `at` is a point or a position's XML."""
    fields = {
        key: tags(intervalStart=value[0], intervalEnd=value[1]) if isinstance(value, tuple) else tags(exact=value)
        for key, value in {"time": time, **values}.items()
    }
    return tags(**{name: tags(position=at if at is None or isinstance(at, str) else point(at), **fields)})


def lanelet(id, *centre, to=(), left=None, right=None, inside=""):
    """It is 3.5 m wide."""
    across = 1.75j * np.exp(1j * np.angle(np.gradient(np.array(centre, complex))))
    bounds = tags(leftBound="".join(map(point, centre + across)), rightBound="".join(map(point, centre - across)))
    links = "".join(f"<successor ref='{each}'/>" for each in to)
    for side, other in (("Left", left), ("Right", right)):
        links += f"<adjacent{side} ref='{other}' drivingDir='same'/>" * (other is not None)
    return f"<lanelet id='{id}'>{bounds}{links}{inside}</lanelet>"


def obstacle(id, first, rest="", shape=None, role="dynamic", kind="car"):
    inside = tags(type=kind, shape=shape or rectangle(4, 2)) + first + rest
    return f"<{role}Obstacle id='{id}'>{inside}</{role}Obstacle>"


def moving(id, places, first_step=0, **values):
    values = {"orientation": 0} | values
    later = "".join(state("state", first_step + step, at, **values) for step, at in enumerate(places) if step)
    return obstacle(id, state("initialState", first_step, places[0], **values), tags(trajectory=later))


def goal(time=(0, 60), at=None, **values):
    return state("goalState", time, f"<lanelet ref='{at}'/>" if isinstance(at, int) else at, **values)


TWO_LANES = (
    lanelet(1, 0, 50, to=[3], left=2)
    + lanelet(2, 3.5j, 50 + 3.5j, to=[4], right=1)
    + lanelet(3, 50, 400, left=4)
    + lanelet(4, 50 + 3.5j, 400 + 3.5j, right=3)
)


def text(*obstacles, roads=TWO_LANES, goals=None, at=10, yaw=0, speed=10, step_s=0.1, version="2020a"):
    start = state("initialState", 0, at, orientation=yaw, velocity=speed, yawRate=0)
    problem = f"<planningProblem id='77'>{start}{goals or goal(at=3)}</planningProblem>"
    header = f"commonRoadVersion='{version}' benchmarkID='ZAM_Street-1_1_T-1' timeStepSize='{step_s}'"
    return f"<commonRoad {header}>{roads}{''.join(obstacles)}{problem}</commonRoad>"


class Steady:
    """A planner that holds one curvature and one acceleration, and keeps what it was shown."""

    def __init__(self, curvature=0.0, acceleration=0.0):
        self.curvature, self.acceleration, self.scenes, self.destinations = curvature, acceleration, [], []

    def process(self, scene, destination):
        self.scenes.append(scene)
        self.destinations.append(destination)
        return self.plan(scene.ego.speed_mps)

    def plan(self, speed_mps):
        t = np.arange(20) * 0.2
        held = [np.full(20, value) for value in (self.acceleration, self.curvature)]
        return Trajectory(0, "ok", "", t, speed_mps * t, 0 * t, 0 * t, speed_mps + self.acceleration * t, *held)


@pytest.fixture
def make(tmp_path):
    """Scenarios and their parts. Places are complex numbers."""

    def read(content):
        (tmp_path / "scenario.xml").write_text(content)
        return read_scenario(tmp_path / "scenario.xml")

    def arc(centre, radius, from_rad, to_rad):
        return [centre + cmath.rect(radius, angle) for angle in np.linspace(from_rad, to_rad, 16)]

    def scenario(*obstacles, **options):
        return read(text(*obstacles, **options))

    parts = (tags, rectangle, polygon, state, lanelet, obstacle, moving, goal, text, read, arc, scenario, Steady)
    return SimpleNamespace(**{part.__name__: part for part in parts})
