"""Collecting examples for the neural planner, fitting its networks, and measuring the search with and without them."""
