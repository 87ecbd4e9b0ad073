"""Driving the scenarios of the CommonRoad benchmark."""

from lanestack_cli.commonroad.drive import Drive, drive_scenario
from lanestack_cli.commonroad.scenario import Scenario, read_scenario
from lanestack_cli.commonroad.tracks import Track, recorded_tracks

__all__ = ["Drive", "Scenario", "Track", "drive_scenario", "read_scenario", "recorded_tracks"]
