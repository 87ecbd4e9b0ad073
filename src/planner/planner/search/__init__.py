"""The search over goals, and over what to do about each road user on the way."""
