"""The suite must tell a driver from a passenger."""

import pytest

from drive_sim.loop.episode import EpisodeSettings, open_episode
from drive_sim.scenarios import load_suite
from lanestack_core.command import DriveCommand


class Passenger:
    """Holds the wheel straight, at the speed that the car had or at none."""

    def __init__(self, share):
        self._share, self._speed = share, None

    def command(self, odometry, imu):
        self._speed = self._speed or odometry.speed_mps
        return DriveCommand(odometry.stamp_ns, 0.0, self._share * self._speed)

    def look(self):
        return True


@pytest.mark.parametrize("seed", range(len(load_suite("lane-keeping").scenarios)))
def test_steering_straight_fails(seed):
    with open_episode(EpisodeSettings(suite="lane-keeping", seed=seed)) as episode:
        verdict = episode.run(Passenger(1))
    assert verdict.ended in ("off_road", "off_route", "collision")
    assert verdict.progress < 0.6


def test_standing_still_fails():
    with open_episode(EpisodeSettings(suite="lane-keeping", seed=3)) as episode:
        verdict = episode.run(Passenger(0))
    assert (verdict.ended, verdict.collision) == ("out_of_time", None)
