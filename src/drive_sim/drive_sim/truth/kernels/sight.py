"""How much of each box is hidden from each camera."""

from drive_sim.cameras.kernels.single import FAR, add, dot, real, scale, single, unit, vector
from drive_sim.cameras.kernels.trace import strike_instance, trace
from drive_sim.cameras.records import Scene
from lanestack_core.arrays import Array

SIGHT_LINES = 64
IN_SIGHT, HIDDEN = 1, 2


@single
def sight(line: int, box: int, index: int, scene: Scene, moments: Array, views: Array, found: Array) -> None:
    """One of (views, boxes, SIGHT_LINES), each aimed at its own point in the box. 0 where it misses the shape."""
    view = views[index]
    moment = moments[view.moment]
    if box >= moment.boxes:
        return
    instance, origin = scene.instances[moment.first_instance + box], vector(view.position)
    root, target = scene.nodes[moment.first_node + instance.first_node], vector(instance.centre)
    axes = vector(instance.to_x), vector(instance.to_y), vector(instance.to_z)
    for axis in range(3):
        share = (real(line * (1, 19, 27)[axis] % SIGHT_LINES) + 0.5) / real(
            SIGHT_LINES
        )  # a lattice, even from any side
        offset = root.low[axis] + share * (root.high[axis] - root.low[axis])
        target = add(target, scale(axes[axis], 1.0 / dot(axes[axis], axes[axis])), offset)
    direction = unit(add(target, origin, -1.0))
    if strike_instance(scene, moment, instance, origin, direction, FAR, True)[1] >= 0:
        first = trace(scene, moment, origin, direction, False)[1]
        found[index, box, line] = IN_SIGHT if first == moment.first_instance + box else HIDDEN
