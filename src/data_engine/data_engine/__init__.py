"""Reconstruct drives, label them, mine the failures, and retrain."""
