"""How far a trajectory strays from a reference."""

import numpy as np

from data_engine.odometry.pose_track import PoseTrack

STRETCHES_M = (25.0, 50.0, 100.0)
_START_EVERY_M = 2.0


def drift_cm_per_m(track: PoseTrack, reference: PoseTrack) -> float | None:
    """As in KITTI's benchmark: the mean error in 3D at the end of a stretch whose first poses are laid together.

    None if the two share less than the shortest stretch.
    """
    shared = (reference.stamps_ns >= track.stamps_ns[0]) & (reference.stamps_ns <= track.stamps_ns[-1])
    if shared.sum() < 2:
        return None
    reference = reference[shared]
    track, stations_m, errors = track.resampled(reference.stamps_ns), reference.stations_m, []
    starts = np.unique(stations_m.searchsorted(np.arange(0, stations_m[-1], _START_EVERY_M)))
    for length_m in STRETCHES_M:
        if len(first := starts[stations_m[starts] + length_m <= stations_m[-1]]):
            last = stations_m.searchsorted(stations_m[first] + length_m)
            ours, theirs = (
                each[first].rotations.inv().apply(each.positions[last] - each.positions[first])
                for each in (track, reference)
            )
            errors += list(np.linalg.norm(ours - theirs, axis=1) / (stations_m[last] - stations_m[first]))
    return 100 * float(np.mean(errors)) if errors else None
