"""Recorded drives with labels from a map, as `lanestack label` writes them."""
