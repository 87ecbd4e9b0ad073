"""Batches of frames and labels for training, drawn on the device that trains."""

from drive_sim.samples.settings import SampleSettings
from drive_sim.samples.stream import Batch, batches

__all__ = ["Batch", "SampleSettings", "batches"]
