"""The lamps that light a dark scene: our headlamps, those of the traffic, and street lamps."""

import numpy as np

from drive_sim.cameras.atmosphere import Atmosphere
from drive_sim.cameras.geometry.block import rotations
from drive_sim.cameras.geometry.scenery import Snapshot
from drive_sim.cameras.records import LAMP
from drive_sim.world.tile import Semantic
from lanestack_core.arrays import Array
from lanestack_core.pose import Pose
from lanestack_core.vehicle import Vehicle

_STREET_LAMPS, _VEHICLES = 14, 7  # the nearest; each adds to the cost of every pixel
_HEADLAMP_HEIGHT_M = 0.7
_OUR_HEADLAMPS = np.array([Vehicle().front_m, 0, _HEADLAMP_HEIGHT_M])


def lamps_around(snapshot: Snapshot, world_from_base: Pose, air: Atmosphere) -> Array:
    if not air.dark:
        return np.zeros(0, LAMP)
    bodies, street_lamps = snapshot.bodies, snapshot.street_lamps
    driven = bodies[np.isin(bodies["semantic"], (Semantic.CAR, Semantic.TRUCK)) & (bodies["parked"] == 0)][:_VEHICLES]
    ahead = rotations(driven["yaw"], driven["pitch"])[:, :, 0]
    noses = driven["place"] + ahead * driven["size"][:, :1] / 2 + (0, 0, _HEADLAMP_HEIGHT_M)
    distances = np.linalg.norm(street_lamps - snapshot.origin, axis=1)
    nearest = np.argsort(distances, kind="stable")[: _STREET_LAMPS + 1]
    # The furthest fade out, so that none is seen to switch on.
    reach_m = distances[nearest[-1]] if len(nearest) > _STREET_LAMPS else np.inf
    fading = (4 - 4 * distances[nearest] / reach_m).clip(0, 1)

    lamps = np.zeros(1 + len(driven) + len(nearest), LAMP)
    beams, pools = lamps[: 1 + len(driven)], lamps[1 + len(driven) :]
    beams["position"] = np.vstack([world_from_base.apply(_OUR_HEADLAMPS), noses]) - snapshot.origin
    beams["direction"] = np.vstack([world_from_base.rotation[:, 0], ahead])
    beams["colour"], beams["focus"], beams["flatness"] = air.headlamps, 5, 60
    pools["position"], pools["direction"], pools["focus"] = street_lamps[nearest] - snapshot.origin, (0, 0, -1), 0.25
    pools["colour"] = air.record["street_lamp"] * fading[:, None]
    return lamps
