"""`lanestack view`: a recording in 3D, with Rerun."""
