"""Scenario files, and the suites that ship as folders beside this file."""

from drive_sim.scenarios.scenario import Scenario, load_scenario
from drive_sim.scenarios.suite import Suite, load_suite, shipped_suites

__all__ = ["Scenario", "Suite", "load_scenario", "load_suite", "shipped_suites"]
