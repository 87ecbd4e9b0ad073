"""The voxels for RViz."""

import numpy as np

from bev_fusion.learned.layout import FLOOR_M, VOXEL_M, Voxel
from lanestack_core.arrays import Array
from lanestack_core.ros import Fields
from lanestack_core.ros.geometry import flat_pose_fields
from lanestack_core.ros.markers import marker_array_fields

# Red, green and blue from 0 to 1.
COLOURS = {
    Voxel.ROAD: (0.3, 0.3, 0.34),
    Voxel.PAVEMENT: (0.6, 0.58, 0.55),
    Voxel.TERRAIN: (0.35, 0.45, 0.25),
    Voxel.BUILDING: (0.65, 0.5, 0.42),
    Voxel.VEGETATION: (0.2, 0.6, 0.25),
    Voxel.POLE: (0.9, 0.9, 0.5),
    Voxel.BARRIER: (0.55, 0.6, 0.75),
    Voxel.UNKNOWN: (1.0, 0.15, 0.8),
    Voxel.CAR: (0.98, 0.69, 0.38),
    Voxel.TRUCK: (0.9, 0.45, 0.15),
    Voxel.BICYCLE: (0.2, 0.85, 0.9),
    Voxel.PEDESTRIAN: (1.0, 0.25, 0.25),
}
_CUBE_LIST, _LINE_LIST = 6, 5
_MOST_CUBES, _MOVING_MPS, _FLOW_S = 8000, 1.0, 0.3


def voxel_markers(stamp_ns: int, classes: Array, flow: Array) -> Fields:
    """The nearest that stand up and are not walled in, in a namespace for each class, and the flow of the top ones."""
    solid = np.pad(classes >= Voxel.BUILDING, 1)
    inner = np.all([np.roll(solid, step, axis) for axis in range(3) for step in (-1, 1)], axis=0)
    cells = np.argwhere((solid & ~inner)[1:-1, 1:-1, 1:-1])
    centres = (cells + 0.5) * VOXEL_M + (*(np.array(classes.shape[:2]) * -VOXEL_M / 2), FLOOR_M)
    nearest = np.argsort(np.hypot(centres[:, 0], centres[:, 1]))[:_MOST_CUBES]
    centres, index = centres[nearest], tuple(cells[nearest].T)
    markers = [
        _marker(f"voxels/{kind.name.lower()}", _CUBE_LIST, centres[classes[index] == kind], VOXEL_M, colour)
        for kind, colour in COLOURS.items()
    ]
    moves = (np.hypot(*flow[index].T) > _MOVING_MPS) & ~solid[1:-1, 1:-1, 2:][index]
    starts = centres[moves] + (0, 0, VOXEL_M / 2)
    ends = np.stack([starts, starts + np.pad(flow[index][moves] * _FLOW_S, ((0, 0), (0, 1)))], 1)
    markers.append(_marker("flow", _LINE_LIST, ends.reshape(-1, 3), 0.05, (1, 1, 1)))
    return marker_array_fields(stamp_ns, [marker for marker in markers if marker["points"]])


def _marker(name: str, shape: int, points: Array, size_m: float, colour: tuple[float, float, float]) -> Fields:
    return {
        "ns": name,
        "type": shape,
        "pose": flat_pose_fields(0, 0),
        "points": [{"x": x, "y": y, "z": z} for x, y, z in points.tolist()],
        "scale": dict.fromkeys("xyz", size_m),
        "color": dict(zip("rgba", (*colour, 0.9), strict=True)),
    }
