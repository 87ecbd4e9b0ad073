"""What a ray strikes first."""

import math

from drive_sim.cameras.kernels.single import (
    FAR,
    Vector,
    add,
    cloudy,
    combine,
    dot,
    multiply,
    single,
    single_call,
    unit,
    unsigned,
    vector,
)
from drive_sim.cameras.records import BOX, CYLINDER, ELLIPSOID, TRIANGLE, Scene
from drive_sim.records import Record
from drive_sim.world.tile import Material
from lanestack_core.arrays import Array

_FOLIAGE = int(Material.FOLIAGE)


@single
def turned(frame: Record, direction: Vector) -> Vector:
    """Into the frame of a part or an instance."""
    return dot(vector(frame.to_x), direction), dot(vector(frame.to_y), direction), dot(vector(frame.to_z), direction)


@single
def placed(frame: Record, point: Vector) -> Vector:
    return turned(frame, add(point, vector(frame.centre), -1.0))


@single
def normal_outside(frame: Record, normal: Vector) -> Vector:
    """A normal, out of the frame of a part or an instance."""
    return unit(combine(vector(frame.to_x), vector(frame.to_y), vector(frame.to_z), normal))


@single
def reciprocal(direction: Vector) -> tuple[Vector, int]:
    """And the quadrant that it heads into."""
    x, y, z = direction
    x, y = math.copysign(max(abs(x), 1e-12), x), math.copysign(max(abs(y), 1e-12), y)
    return (1.0 / x, 1.0 / y, 1.0 / math.copysign(max(abs(z), 1e-12), z)), unsigned((x < 0.0) + 2 * (y < 0.0))


@single
def crosses(node: Record, origin: Vector, inverse: Vector, limit: float, margin: float) -> bool:
    """Whether the ray meets the node's box, grown by `margin`, before `limit`."""
    a = multiply(add(add(vector(node.low), origin, -1.0), (margin, margin, margin), -1.0), inverse)
    b = multiply(add(add(vector(node.high), origin, -1.0), (margin, margin, margin), 1.0), inverse)
    near = max(max(min(a[0], b[0]), min(a[1], b[1])), max(min(a[2], b[2]), 0.0))
    return near <= min(min(max(a[0], b[0]), max(a[1], b[1])), min(max(a[2], b[2]), limit))


@single
def _clip(span: tuple[float, float], outside: float, rate: float) -> tuple[float, float]:
    """The part of the span in which `outside + rate × t` is negative."""
    at = -outside / math.copysign(max(abs(rate), 1e-12), rate)
    return (span[0], min(span[1], at)) if math.copysign(1.0, rate) > 0.0 else (max(span[0], at), span[1])


@single
def strike_triangle(o: Vector, d: Vector) -> float:
    """The ray is in the triangle's frame. Neighbours overlap a little, so that no ray slips between them."""
    t = -o[2] / math.copysign(max(abs(d[2]), 1e-12), d[2])
    u, v = o[0] + t * d[0], o[1] + t * d[1]
    return t if t > 0.0 and min(min(u, v), 1.0 - u - v) > -2e-4 else FAR


@single
def _strike(part: Record, noise: Array, origin: Vector, direction: Vector) -> float:
    """A ray that starts inside a solid passes out of it."""
    o, d = placed(part, origin), turned(part, direction)
    if part.shape == TRIANGLE:
        return strike_triangle(o, d)
    span = _clip(_clip((-FAR, FAR), o[2] - 1.0, d[2]), -o[2] - 1.0, -d[2])
    if part.shape == BOX:
        (front, back, side), up = vector(part.taper), o[2] + 1.0
        span = _clip(span, o[0] + front * up - 1.0, d[0] + front * d[2])
        span = _clip(span, back * up - o[0] - 1.0, back * d[2] - d[0])
        span = _clip(span, o[1] + side * up - 1.0, d[1] + side * d[2])
        span = _clip(span, side * up - o[1] - 1.0, side * d[2] - d[1])
    else:
        if part.shape == CYLINDER:
            o, d = (o[0], o[1], 0.0), (d[0], d[1], 0.0)
        speed = dot(d, d) + 1e-12
        middle = -dot(o, d) / speed
        closest = add(o, d, middle)
        depth = 1.0 - dot(closest, closest)
        if depth < 0.0:
            return FAR
        half = math.sqrt(depth / speed)
        if part.material == _FOLIAGE:
            x, y, z = add(o, d, middle - half)
            if depth < 0.2 + 0.2 * cloudy(noise, 2.0 * x + y + part.centre[0], 2.0 * z + y):  # a ragged outline
                return FAR
        span = max(span[0], middle - half), min(span[1], middle + half)
    return span[0] if 0.0 < span[0] <= span[1] else FAR


@single
def strike_instance(
    scene: Scene, moment: Record, instance: Record, origin: Vector, direction: Vector, limit: float, any_hit: bool
) -> tuple[float, int]:
    """The distance and the index of the part, which is -1 if there is none before `limit`."""
    origin, direction = placed(instance, origin), turned(instance, direction)
    (inverse, quadrant), nodes = reciprocal(direction), scene.nodes
    first, index, struck = moment.first_node + instance.first_node, 0, -1
    while True:
        node = nodes[unsigned(first + index)]
        index = node.skip[quadrant]
        if crosses(node, origin, inverse, limit, 0.0):
            enter = node.enter[quadrant]
            if enter > 0:
                index = enter
            else:
                part = moment.first_part + instance.first_part - 1 - enter
                distance = _strike(scene.parts[unsigned(part)], scene.noise, origin, direction)
                if distance < limit:
                    limit, struck = distance, part
                    if any_hit:
                        index = 0
        if index == 0:
            return limit, struck


@single_call
def trace(scene: Scene, moment: Record, origin: Vector, direction: Vector, any_hit: bool) -> tuple[float, int, int]:
    """The distance, and the indices of the instance and the part. FAR and -1 where the ray goes free."""
    inverse, quadrant = reciprocal(direction)
    nearest, owner, struck, index = FAR, -1, -1, 0
    while True:
        node = scene.top[unsigned(moment.first_top + index)]
        index = node.skip[quadrant]
        if crosses(node, origin, inverse, nearest, 0.0):
            enter = node.enter[quadrant]
            if enter > 0:
                index = enter
            else:
                each = moment.first_instance - 1 - enter
                instance = scene.instances[unsigned(each)]
                nearest, part = strike_instance(scene, moment, instance, origin, direction, nearest, any_hit)
                if part >= 0:
                    owner, struck = each, part
                    if any_hit:
                        index = 0
        if index == 0:
            return nearest, owner, struck


@single
def normal_at(part: Record, point: Vector) -> Vector:
    """In the part's frame, as `point` is."""
    x, y, z = point
    if part.shape == TRIANGLE:
        return 0.0, 0.0, 1.0
    if part.shape == ELLIPSOID:
        return point
    if part.shape == CYLINDER:
        return (x, y, 0.0) if x * x + y * y > z * z else (0.0, 0.0, z)
    lean, side = part.taper[0] if x > 0.0 else part.taper[1], part.taper[2]
    end, flank = abs(x) + lean * (z + 1.0), abs(y) + side * (z + 1.0)
    if abs(z) > max(end, flank):
        return 0.0, 0.0, z
    return (math.copysign(1.0, x), 0.0, lean) if end > flank else (0.0, math.copysign(1.0, y), side)


@single
def ray_direction(view: Record, ray: Record) -> Vector:
    return combine(vector(view.right), vector(view.down), vector(view.forward), vector(ray.direction))
