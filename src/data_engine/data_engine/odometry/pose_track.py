"""The car's poses through a drive."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from lanestack_core.arrays import Array
from lanestack_core.pose import Pose


@dataclass(frozen=True, eq=False)
class PoseTrack:
    """`base_link` in some fixed frame with z up: (N,) rising int64 stamps, (N, 3) positions and (N, 4) xyzw."""

    stamps_ns: Array
    positions: Array
    quaternions: Array

    @classmethod
    def of(cls, stamps_ns: Sequence[int] | Array, poses: Sequence[Pose]) -> PoseTrack:
        turns = Rotation.from_matrix(np.array([pose.rotation for pose in poses]))
        return cls(np.array(stamps_ns, np.int64), np.array([pose.translation for pose in poses]), turns.as_quat())

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def __getitem__(self, rows: slice | Array) -> PoseTrack:
        return PoseTrack(self.stamps_ns[rows], self.positions[rows], self.quaternions[rows])

    @property
    def rotations(self) -> Rotation:
        return Rotation.from_quat(np.array(self.quaternions))

    @property
    def stations_m(self) -> Array:
        """(N,) distances driven."""
        return np.concatenate([[0.0], np.linalg.norm(np.diff(self.positions, axis=0), axis=1).cumsum()])

    def poses(self) -> list[Pose]:
        return list(map(Pose, self.rotations.as_matrix(), self.positions))

    def at(self, stamp_ns: int) -> Pose:
        """`frame_from_base`, interpolated, and held at the ends."""
        return self.resampled(np.array([stamp_ns])).poses()[0]

    def resampled(self, stamps_ns: Array) -> PoseTrack:
        after = self.stamps_ns.searchsorted(stamps_ns).clip(0, len(self) - 1)
        first, second = self[(after - 1).clip(0)], self[after]
        spans_ns = np.maximum(second.stamps_ns - first.stamps_ns, 1)
        share = ((stamps_ns - first.stamps_ns) / spans_ns).clip(0, 1)[:, None]
        turn = Rotation.from_rotvec(share * (first.rotations.inv() * second.rotations).as_rotvec())
        positions = first.positions + share * (second.positions - first.positions)
        return PoseTrack(np.asarray(stamps_ns, np.int64), positions, (first.rotations * turn).as_quat())

    def transformed(self, new_from_old: Pose) -> PoseTrack:
        turned = Rotation.from_matrix(new_from_old.rotation) * self.rotations
        return PoseTrack(self.stamps_ns, new_from_old.apply(self.positions), turned.as_quat())

    def bent_through(self, anchors: PoseTrack) -> PoseTrack:
        """It keeps its own fine motion, and passes through these poses, which may be in another frame."""
        own = self.resampled(anchors.stamps_ns)
        corrections = PoseTrack(own.stamps_ns, anchors.positions, (anchors.rotations * own.rotations.inv()).as_quat())
        between = corrections.resampled(self.stamps_ns)
        detail = self.positions - own.resampled(self.stamps_ns).positions
        positions = between.positions + between.rotations.apply(detail)
        return PoseTrack(self.stamps_ns, positions, (between.rotations * self.rotations).as_quat())
