"""Clips in, a trained network out."""
