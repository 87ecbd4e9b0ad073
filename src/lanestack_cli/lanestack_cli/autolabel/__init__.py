"""Simulated trips, and how good the map made from them is."""
