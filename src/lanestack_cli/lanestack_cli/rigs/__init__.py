"""What `lanestack rig` does: showing and writing rigs, and calibrating lenses and mounts."""
