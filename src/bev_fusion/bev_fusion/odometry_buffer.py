"""The odometry buffer lives in the core, as the follower needs it too. Programs may still import it from here."""

from lanestack_core.odometry_buffer import OdometryBuffer, driven_on

__all__ = ["OdometryBuffer", "driven_on"]
