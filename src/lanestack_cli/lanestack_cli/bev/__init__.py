"""Training, scoring and timing the BEV network."""
