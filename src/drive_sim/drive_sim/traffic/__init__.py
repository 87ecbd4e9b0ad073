"""Road users that react to each other and to our car. They share no model and no parameter with the planner."""

from drive_sim.traffic.settings import Scripted, SpeedChange, TrafficSettings
from drive_sim.traffic.traffic import Traffic

__all__ = ["Scripted", "SpeedChange", "Traffic", "TrafficSettings"]
