"""What each pixel shows, and which voxels its ray passes on the way."""

import math

from drive_sim.cameras.kernels.paint import paint_at, slant_of
from drive_sim.cameras.kernels.single import FAR, Vector, add, dot, floor, real, scale, single, vector
from drive_sim.cameras.kernels.trace import placed, ray_direction, reciprocal, trace
from drive_sim.cameras.records import Scene
from drive_sim.records import Record
from lanestack_core.arrays import Array


@single
def in_base(moment: Record, offset: Vector) -> Vector:
    return dot(vector(moment.forward), offset), dot(vector(moment.leftward), offset), dot(vector(moment.upward), offset)


@single
def _to_next_plane(place: float, inverse: float) -> float:
    return (floor(place) + (1.0 if inverse > 0.0 else 0.0) - place) * inverse


@single
def _mark_voxels(grid: Record, origin: Vector, direction: Vector, distance: float, seen: Array, first: int) -> None:
    """Rays may mark one voxel at the same time, as all write the same."""
    origin, direction = scale(add(origin, vector(grid.low), -1.0), 1.0 / grid.size), scale(direction, 1.0 / grid.size)
    columns, rows, layers = grid.shape[0], grid.shape[1], grid.shape[2]
    inverse, t = reciprocal(direction)[0], 0.0
    distance = min(distance + 0.01, math.sqrt(dot(origin, origin)) * grid.size + real(columns + rows) * grid.size)
    entered = False
    while t < distance:
        x, y, z = add(origin, direction, t)
        if min(min(x, y), z) >= 0.0 and x < real(columns) and y < real(rows) and z < real(layers):
            seen[first + (int(x) * rows + int(y)) * layers + int(z)], entered = True, True
        elif entered:
            return
        t += 2e-3 + min(
            _to_next_plane(x, inverse[0]), min(_to_next_plane(y, inverse[1]), _to_next_plane(z, inverse[2]))
        )


@single
def label(
    column: int,
    row: int,
    index: int,
    scene: Scene,
    moments: Array,
    views: Array,
    rays: Array,
    grids: Array,
    depth: Array,
    classes: Array,
    boxes: Array,
    seen: Array,
) -> None:
    """One pixel of `depth`, `classes` and `boxes`, which hold every view's pixels in one line."""
    view, grid = views[index], grids[0]
    if column >= view.columns or row >= view.rows:
        return
    moment, ray = moments[view.moment], rays[view.first_ray + row * view.columns + column]
    pixel, origin, direction = (
        view.first_light + row * view.columns + column,
        vector(view.position),
        ray_direction(view, ray),
    )
    depth[pixel], boxes[pixel] = real(math.inf), -1
    if ray.spread == 0.0:
        return
    distance, owner, struck = trace(scene, moment, origin, direction, False)
    if distance < FAR:
        instance, part = scene.instances[owner], scene.parts[struck]
        first, beam = moment.first_strip + instance.first_strip + part.first_strip, distance * ray.spread + 1e-4
        point = placed(instance, add(origin, direction, distance))
        share, _, paint = paint_at(scene, first, part.strips, point, slant_of(part, direction, beam), beam)
        classes[pixel] = paint if share > 0.3 else max(instance.semantic, part.semantic)
        depth[pixel], boxes[pixel] = distance * ray.direction[2], instance.box
    first = index * grid.shape[0] * grid.shape[1] * grid.shape[2]
    _mark_voxels(grid, in_base(moment, origin), in_base(moment, direction), distance, seen, first)
