"""Raw frames of a simulated world, through any rig's cameras."""

from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.optics import default_rig
from drive_sim.cameras.rig import SimulatedRig

__all__ = ["Conditions", "SimulatedRig", "default_rig"]
