"""Reasons to keep a clip, one to a file, chosen by the `triggers` setting.

Each has `score(history)`, for the history's newest moment. It fires from 1 up, and is 0 while what it needs is missing.
"""
