"""Preferences, one to a file, chosen by the `costs` setting.

Each has `cost(candidates, situation)`, which returns one number for each candidate. About 1 is a fault worth noticing.
One that further decisions may lower, as they do the risk of a collision, sets `SEARCH_LOWERS_IT`. The search takes the
others to grow from a branch to its children, and prunes by them.
"""
