"""Cameras that the stack opens itself: V4L2 devices and GStreamer pipelines."""

from camera_ingest.live.cameras import LiveCameras
from camera_ingest.live.gstreamer.abi import gstreamer_version
from camera_ingest.live.stream import LiveFrame
from camera_ingest.live.v4l2.listing import CameraListing, list_cameras

__all__ = ["CameraListing", "LiveCameras", "LiveFrame", "gstreamer_version", "list_cameras"]
