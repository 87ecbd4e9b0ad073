"""The trajectory follower."""
