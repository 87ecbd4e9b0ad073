"""Lane graphs, from a seed or from a map file."""

from drive_sim.maps.files import load
from drive_sim.maps.generator import generate
from drive_sim.maps.spec import MapSpec

__all__ = ["MapSpec", "generate", "load"]
