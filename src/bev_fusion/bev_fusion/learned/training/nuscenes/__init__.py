"""Clips from a folder in the layout of nuScenes."""
