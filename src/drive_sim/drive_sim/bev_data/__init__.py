"""Drives through new worlds, with their labels, to train the BEV network on and to score it by."""
