"""Road users that react to each other and to our car. They share no model and no parameter with the planner."""

from drive_sim.traffic.settings import Parked, Scripted, SpeedChange, TrafficSettings, Walker
from drive_sim.traffic.traffic import Traffic

__all__ = ["Parked", "Scripted", "SpeedChange", "Traffic", "TrafficSettings", "Walker"]
