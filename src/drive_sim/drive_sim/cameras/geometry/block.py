"""A tile or a model, ready for rays."""

from dataclasses import dataclass

import numpy as np

from lanestack_core.arrays import Array


@dataclass(frozen=True, eq=False)
class Block:
    """NODEs, PARTs and STRIPs, whose indices count from the block's own first."""

    nodes: Array
    parts: Array
    strips: Array


def rotations(yaw: Array, pitch: Array) -> Array:
    """(N, 3, 3), whose columns are the axes of things turned by yaw and then pitched down."""
    cy, sy, cp, sp = np.cos(yaw), np.sin(yaw), np.cos(pitch), np.sin(pitch)
    return np.stack([cy * cp, -sy, cy * sp, sy * cp, cy, sy * sp, -sp, 0 * cy, cp], -1).reshape(-1, 3, 3)


def set_frames(records: Array, centres: Array, axes: Array) -> None:
    """Place PARTs or INSTANCEs. The columns of the (N, 3, 3) `axes` are where their own unit vectors lie."""
    records["centre"] = centres
    records["to_x"], records["to_y"], records["to_z"] = np.linalg.inv(axes).transpose(1, 0, 2)


def bounds(centres: Array, axes: Array) -> tuple[Array, Array]:
    """The least and greatest corners of boxes that reach one unit along each of their axes."""
    reach = np.abs(axes).sum(axis=2)
    return centres - reach, centres + reach
