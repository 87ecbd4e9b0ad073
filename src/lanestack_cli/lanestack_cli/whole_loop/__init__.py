"""The data engine's whole loop, on simulated roads in a condition that the starter model fails in."""
