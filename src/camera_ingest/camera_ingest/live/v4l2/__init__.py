"""Cameras read through Video4Linux2, with mapped buffers."""
