"""What fills each column of voxels, and the ground in it."""

from drive_sim.cameras.kernels.single import (
    FAR,
    Vector,
    add,
    combine,
    floor,
    real,
    scale,
    single,
    unsigned,
    vector,
)
from drive_sim.cameras.kernels.trace import crosses, placed, reciprocal, strike_triangle, turned
from drive_sim.cameras.records import BOX, CYLINDER, TRIANGLE, Scene
from drive_sim.records import Record
from drive_sim.truth.kernels.pixels import in_base
from lanestack_core.arrays import Array

_GROUND_BELOW_M = real(20)  # how far under the grid the ground is still sought


@single
def _magnitudes(a: Vector) -> Vector:
    return abs(a[0]), abs(a[1]), abs(a[2])


@single
def _touches(part: Record, middle: Vector, reach: Vector) -> bool:
    """Whether a solid meets the box of that `reach` around `middle`, both in its frame."""
    x, y, z = add(_magnitudes(middle), reach, -1.0)
    if part.shape == BOX:
        up, lean = max(middle[2] - reach[2], -1.0) + 1.0, part.taper[0] if middle[0] > 0.0 else part.taper[1]
        return bool(max(max(x + lean * up, y + part.taper[2] * up), z) < 1.0)
    x, y, z = max(x, 0.0), max(y, 0.0), max(z, 0.0)
    return max(x * x + y * y, z) < 1.0 if part.shape == CYLINDER else x * x + y * y + z * z < 1.0


@single
def _next_leaf(
    nodes: Array, first: int, index: int, origin: Vector, inverse: Vector, length: float, margin: float
) -> tuple[int, int]:
    """The next item near a line, from that node on, and the node to go on from. Each is -1 if there is none."""
    while index >= 0:
        node = nodes[unsigned(first + index)]
        index = node.skip[0] if node.skip[0] else -1
        if crosses(node, origin, inverse, length, margin):
            if node.enter[0] < 0:
                return -1 - node.enter[0], index
            index = node.enter[0]
    return -1, -1


@single
def fill(
    y: int,
    x: int,
    index: int,
    scene: Scene,
    moments: Array,
    grids: Array,
    classes: Array,
    flow: Array,
    heights: Array,
    surfaces: Array,
) -> None:
    """One column of (moments, X, Y, Z) `classes` and its `flow`, and one cell of the ground's `heights` and `surfaces`.

    A voxel takes the class of whatever touches it: a road user's before a solid's, and a solid's before the ground's.
    """
    moment, grid = moments[index], grids[0]
    forward, leftward, upward = vector(moment.forward), vector(moment.leftward), vector(moment.upward)
    size, layers = grid.size, grid.shape[2]
    place = add(vector(grid.low), (real(x) + 0.5, real(y) + 0.5, real(layers)), size)
    top, down, length = (
        combine(forward, leftward, upward, place),
        scale(upward, -1.0),
        real(layers) * size + _GROUND_BELOW_M,
    )
    inverse, drop, surface, outer = reciprocal(down)[0], FAR, 0, 0
    while outer >= 0:
        item, outer = _next_leaf(scene.top, moment.first_top, outer, top, inverse, length, 0.71 * size)
        if item < 0:
            break
        instance, inner = scene.instances[moment.first_instance + item], 0
        origin, ahead, left, below = (
            placed(instance, top),
            turned(instance, forward),
            turned(instance, leftward),
            turned(instance, down),
        )
        first, margin = moment.first_node + instance.first_node, 0.71 * size * instance.stretch
        inverse_inside = reciprocal(below)[0]
        while inner >= 0:
            item, inner = _next_leaf(scene.nodes, first, inner, origin, inverse_inside, length, margin)
            if item < 0:
                break
            part = scene.parts[moment.first_part + instance.first_part + item]
            start, step = placed(part, origin), turned(part, below)
            if part.shape == TRIANGLE:
                distance = strike_triangle(start, step)
                if distance < drop:
                    drop, surface = distance, part.semantic
                continue
            reach = add(_magnitudes(turned(part, ahead)), _magnitudes(turned(part, left)), 1.0)
            reach = scale(add(reach, _magnitudes(step), 1.0), 0.5 * size)
            for z in range(layers):
                free, under_top = instance.box >= 0 or classes[index, x, y, z] == 0, (real(layers - z) - 0.5) * size
                if free and _touches(part, add(start, step, under_top), reach):
                    arm = add(add(top, down, under_top), vector(instance.centre), -1.0)
                    velocity = in_base(
                        moment, add(vector(instance.velocity), (-arm[1], arm[0], 0.0), instance.yaw_rate)
                    )
                    classes[index, x, y, z] = max(instance.semantic, part.semantic)
                    flow[index, x, y, z, 0], flow[index, x, y, z, 1] = velocity[0], velocity[1]

    heights[index, x, y], surfaces[index, x, y] = place[2] - drop, surface
    z = layers - 1 - int(floor(drop / size))
    if z >= 0 and classes[index, x, y, z] == 0:
        classes[index, x, y, z] = surface
