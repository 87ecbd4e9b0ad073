"""How fast the lane stage and its parts are, each beside the same work done plainly."""

from lane_perception.benchmark.latency import benchmark

__all__ = ["benchmark"]
