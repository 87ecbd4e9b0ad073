"""The light that comes in along each ray: sky, sun and shadow, lamps, reflections and haze."""

import math

from drive_sim.cameras.kernels.paint import paint_at, slant_of
from drive_sim.cameras.kernels.single import (
    Vector,
    add,
    clamp,
    cloudy,
    dot,
    mix,
    multiply,
    real,
    scale,
    single,
    unit,
    unsigned,
    vector,
)
from drive_sim.cameras.kernels.surfaces import ground_colour, solid_finish
from drive_sim.cameras.kernels.trace import normal_at, normal_outside, placed, ray_direction, trace
from drive_sim.cameras.records import FIRST_COLOUR, OWN_COLOUR, TAIL_LAMP, TRIANGLE, UNLIT, Scene
from drive_sim.records import Record
from drive_sim.world.tile import Material
from lanestack_core.arrays import Array

_GRASS, _STREET_LAMP = int(Material.GRASS), int(Material.STREET_LAMP)


@single
def _backdrop(air: Record, noise: Array, direction: Vector) -> Vector:
    """What lies beyond the tiles: far land, hills, sky, clouds and the sun."""
    x, y, z = direction
    haze = vector(air.haze)
    if z < 2.0 * air.hills:
        rough = cloudy(noise, x + air.seed, y)
        if z < air.hills * (1.0 + 0.3 * rough):
            distance = 2500.0 / (1.0 + 200.0 * clamp(0.5 * air.hills - z)) * (0.4 + 0.03 * rough)
            return mix(haze, vector(air.land), math.exp(-distance / air.visibility))
    height = max(z, 0.0)
    cloud = cloudy(noise, 0.4 * x / (height + 0.15) + air.seed, 0.4 * y / (height + 0.15))
    sky = mix(haze, vector(air.zenith), clamp(math.sqrt(height * 2.5)))
    sky = mix(sky, scale(haze, 1.2 + 0.08 * cloud), clamp(0.6 * cloud + air.clouds) * clamp(8.0 * height))
    off_sun = max(1.0 - dot(direction, vector(air.to_sun)), 0.0)
    disc = 300.0 * clamp(2.0 - off_sun * 1e4) + 3.0 / (1.0 + 400.0 * off_sun) + 0.5 / (1.0 + 12.0 * off_sun)
    return mix(haze, add(sky, vector(air.sun), air.sun_disc * disc), math.exp(-150.0 / air.visibility))


@single
def _lamplight(lamps: Array, moment: Record, point: Vector, normal: Vector) -> Vector:
    total = (0.0, 0.0, 0.0)
    for index in range(moment.first_lamp, moment.first_lamp + moment.lamps):
        lamp = lamps[unsigned(index)]
        offset = add(point, vector(lamp.position), -1.0)
        squared = dot(offset, offset) + 0.01
        beam, axis = scale(offset, 1.0 / math.sqrt(squared)), vector(lamp.direction)
        rise = beam[2] - axis[2]
        off_axis = 1.0 + 2.0 * lamp.focus * (1.0 - dot(beam, axis)) + lamp.flatness * rise * rise
        # A rough road throws back much of what grazes it.
        facing = clamp(0.25 - 0.75 * dot(beam, normal))
        total = add(total, vector(lamp.colour), facing / (off_axis * off_axis * (squared + 16.0)))
    return total


@single
def draw(
    column: int,
    row: int,
    index: int,
    scene: Scene,
    lamps: Array,
    moments: Array,
    airs: Array,
    views: Array,
    rays: Array,
    light: Array,
) -> None:
    """Fill one pixel of `light`, which holds every view's rows, columns and channels in one line."""
    view = views[index]
    if column >= view.columns or not view.first_row <= row < view.rows:
        return
    moment, air, noise, pixel = moments[view.moment], airs[view.moment], scene.noise, row * view.columns + column
    ray, haze = rays[view.first_ray + pixel], vector(air.haze)
    origin, direction = vector(view.position), ray_direction(view, ray)
    vignette = 0.7 + 0.3 * ray.direction[2] if ray.spread > 0.0 else 0.0
    total, weight, travelled = (0.0, 0.0, 0.0), vignette, 0.0
    while weight > 0.0:  # a second round follows the reflection in a wet road
        distance, owner, struck = trace(scene, moment, origin, direction, False)
        if struck < 0:
            total = add(total, _backdrop(air, noise, direction), weight)
            break
        instance, part = scene.instances[unsigned(owner)], scene.parts[unsigned(struck)]
        point, beam = add(origin, direction, distance), (travelled + distance) * ray.spread + 1e-4
        inside = placed(instance, point)
        at = placed(part, inside)
        face = normal_at(part, at)
        normal = normal_outside(instance, normal_outside(part, face))
        facing = -dot(normal, direction)
        normal, facing = scale(normal, math.copysign(1.0, facing)), abs(facing)

        glow, gloss, mirror, painted, ripple = (0.0, 0.0, 0.0), 0.0, 0.0, 0.0, 0.0
        if part.shape == TRIANGLE:
            x, y, _ = add(inside, vector(instance.pattern_offset), 1.0)
            colour = ground_colour(part, air, noise, at, x, y, beam / math.sqrt(facing + 0.002))
            first = moment.first_strip + instance.first_strip + part.first_strip
            painted, paint, _ = paint_at(scene, first, part.strips, inside, slant_of(part, direction, beam), beam)
            colour = mix(scale(colour, 1.0 - 0.4 * air.wet), paint, painted)
            if air.wet > 0.0 and travelled == 0.0 and part.material != _GRASS:
                ripple = cloudy(noise, x * 5.0, y * 5.0)
                puddle = clamp(0.6 + 0.2 * cloudy(noise, x * 0.0625, y * 0.0625))
                mirror = 0.4 * air.wet * puddle * (1.0 - 0.6 * painted) / (1.0 + 40.0 * facing * facing)
        else:
            colour = vector(part.colour)
            if part.tint != OWN_COLOUR:
                colour = vector(instance.first_colour if part.tint == FIRST_COLOUR else instance.second_colour)
            gain, gloss, window = solid_finish(part, air, noise, at, face, beam / (facing + 0.05))
            glow = scale(vector(air.street_lamp), 1.0 if part.material == _STREET_LAMP else 0.0)
            glow = add(glow, (0.5, 0.8, 1.0), window)
            if part.lamp != UNLIT:
                brakes = air.brake_glow * instance.braking if part.lamp == TAIL_LAMP else 0.0
                glow, gain = scale(colour, instance.lamps_on * air.glow[part.lamp] + brakes), 0.2
            colour = scale(colour, gain)

        origin, sunward = add(point, normal, 0.01), dot(normal, vector(air.to_sun))
        lit = scale(vector(air.ambient), 0.7 + 0.3 * normal[2])
        if sunward > 0.0 and air.sun[2] > 0.0 and trace(scene, moment, origin, vector(air.to_sun), True)[2] < 0:
            lit = add(lit, vector(air.sun), sunward)
        lit = add(lit, _lamplight(lamps, moment, point, normal), 1.0 + 1.5 * painted)  # paint holds glass beads
        direction = add(direction, normal, 2.0 * facing)
        sky = scale(mix(haze, vector(air.zenith), clamp(2.0 * direction[2])), clamp(0.4 + 5.0 * direction[2]))
        grazing = (1.0 - facing) * (1.0 - facing)
        leaving = mix(multiply(colour, lit), sky, gloss * (0.07 + 0.5 * grazing * grazing))
        clear = math.exp(-distance / air.visibility)
        total = add(total, mix(haze, add(scale(leaving, 1.0 - mirror), glow, 1.0), clear), weight)
        weight, travelled = weight * mirror * clear, travelled + distance
        direction = unit((direction[0], direction[1], direction[2] * (1.0 + 0.3 * ripple)))

    if air.rain > 0.0:
        x, y, _ = vector(ray.direction)
        streak = cloudy(noise, (x + 0.1 * y) * 30.0 + real(view.salt & 255), y * 1.5 + real(moment.salt & 255) * 0.37)
        total = mix(total, scale(haze, vignette), 0.1 * air.rain * clamp(streak - 1.7))
    pixel = 3 * (view.first_light + pixel)
    light[pixel], light[pixel + 1], light[pixel + 2] = total
