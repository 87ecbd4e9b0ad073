"""GStreamer pipelines, run by the system's own libraries."""
