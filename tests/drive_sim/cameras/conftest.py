import math
from dataclasses import replace

import numpy as np
import pytest

from drive_sim.actor import Actor
from drive_sim.maps import MapSpec, generate
from drive_sim.truth.lanes import evenly
from drive_sim.world import Look, build_world
from lanestack_core import polyline
from lanestack_core.pose import Pose

SIZES = {"car": (4.5, 1.8, 1.5), "truck": (9, 2.5, 3.5), "bicycle": (1.8, 0.6, 1.75), "pedestrian": (0.6, 0.6, 1.75)}


class Street:
    """A world, and places along its route."""

    def __init__(self, world):
        self.world = world
        self.lanes = [world.lanelet(id) for id in world.route(0, 1000)]
        centre = np.vstack([lane.centre[:-1] for lane in self.lanes])
        self._metres = evenly(centre, round(polyline.stations(centre[:, :2])[-1]) + 1)

    def _place(self, station, left):
        here, ahead = self._metres[station], self._metres[station + 3] - self._metres[station]
        yaw, pitch = math.atan2(ahead[1], ahead[0]), -math.asin(ahead[2] / np.linalg.norm(ahead))
        return here + left * np.array([-math.sin(yaw), math.cos(yaw), 0]), yaw, pitch

    def pose(self, station):
        place, yaw, pitch = self._place(station, 0)
        return Pose.from_euler(*place, 0, pitch, yaw)

    def actor(self, id, label, station, left=0.0, **motion):
        place, yaw, pitch = self._place(station, left)
        return Actor(id, label, *place, yaw, *SIZES[label], pitch=pitch, **motion)


@pytest.fixture(scope="session")
def hill(tmp_path_factory):
    """A bare road that bends, with crests and dips between slopes of 8%."""
    spec = MapSpec(road="rural", length_m=300, lanes=2, two_way=True, curviness=1, max_slope=0)

    def raised(points):
        return points + np.outer(4 * np.sin(points[:, 0] / 50), (0, 0, 1))

    lanes = [replace(lane, left=raised(lane.left), right=raised(lane.right)) for lane in generate(spec, 2)]
    return Street(build_world(lanes, tmp_path_factory.mktemp("hill"), Look(clutter=0, paint_wear=0)))


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    """Houses, trees and parked cars, and then signals at a crossroads."""
    spec = MapSpec(road="urban", length_m=200, two_way=True, features=("crossroads",), controls=("signal",))
    return Street(build_world(generate(spec, 3), tmp_path_factory.mktemp("town"), Look(seed=3)))
