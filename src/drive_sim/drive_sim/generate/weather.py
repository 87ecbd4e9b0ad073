"""The time of day and the weather."""

import numpy as np

from drive_sim.generate.dice import Dice
from drive_sim.generate.layout import Layout
from drive_sim.labels import project
from drive_sim.records import Record, append, fill
from drive_sim.shading.basics import FAR
from drive_sim.textures import Textures

SODIUM, LED = (0.1, 0.55, 1.0), (0.9, 1.0, 0.95)


def clear_day(scene: Record) -> None:
    fill(
        scene.light, sun=(0.75, 0.85, 0.9), ambient=(0.36, 0.3, 0.26), zenith=(0.8, 0.42, 0.2), haze=(0.85, 0.75, 0.66)
    )
    fill(scene.light, dapple=-FAR, pole_period=FAR, lamp_period=1, beam_reach=1, visibility=1500, backdrop_tile=-1)
    fill(scene.light, hills=0.03, shadow_dx=0.3, shadow_dy=0.5)


def add_weather(scene: Record, dice: Dice, layout: Layout, textures: Textures) -> bool:
    """Return whether it is night."""
    clear_day(scene)
    fill(
        scene.light,
        backdrop_tile=dice.tile(textures.scenery, 0.9),
        backdrop_scale=dice.uniform(0.6, 1.3),
        clouds=dice.uniform(-1, 1),
        hills=dice.log_uniform(0.005, 0.08),
        visibility=dice.log_uniform(50, 300) if dice.chance(0.12) else dice.log_uniform(400, 4000),
        shadow_dx=dice.gauss(0, 0.7),
        shadow_dy=dice.gauss(0, 0.8),
    )
    scene.surface.wet = dice.maybe(0.12, 0.3, 1)
    night = dice.chance(0.33 if layout.kind == "city" else 0.14)
    if night:
        _night(scene, dice, layout)
    elif scene.surface.wet or dice.chance(0.35):
        fill(scene.light, sun=dice.uniform(0, 0.2), ambient=dice.tint(0.8), haze=dice.tint(dice.uniform(0.5, 1.5)))
    else:
        _sunshine(scene, dice, layout)
    return night


def _sunshine(scene: Record, dice: Dice, layout: Layout) -> None:
    light = scene.light
    light.ambient *= dice.log_uniform(0.15, 1.4)
    light.sun *= dice.tint(dice.uniform(0.8, 1.4))
    if dice.chance(0.15 if layout.kind == "highway" else 0.5):
        slope = dice.gauss(0, 0.3)
        fill(light, dapple=dice.uniform(-1.2, 0.7), dapple_scale=dice.log_uniform(0.04, 0.5), dapple_slope=slope)
    if dice.chance(0.3 if layout.kind == "city" else 0.15):
        side = dice.sign()
        fill(light, shade_side=side, shade_edge=side * dice.uniform(-2, 7), shade_steps=dice.maybe(0.7, 0.2, 2.5))
    if dice.chance(0.1):
        start = dice.uniform(-5, 40)
        fill(light, bridge_from=start, bridge_to=start + dice.uniform(3, 35))
    if dice.chance(0.2):
        light.pole_period = dice.uniform(8, 40)
    if dice.chance(0.1):
        _glare(
            scene, (200, dice.gauss(0, 70), dice.uniform(15, 50)), dice.uniform(10, 40), dice.tint(dice.uniform(1, 6))
        )


def _night(scene: Record, dice: Dice, layout: Layout) -> None:
    lit = dice.chance(0.85 if layout.kind == "city" else 0.35)
    lamp = dice.tint(dice.choice((SODIUM, LED)), 0.12)
    dusk = dice.log_uniform(0.004, 0.06)
    fill(
        scene.light,
        sun=0,
        ambient=dice.tint(dusk, 0.2) + lamp * 0.03 * lit,
        haze=dice.tint(dusk * 0.6, 0.2),
        zenith=dusk * 0.2,
        headlamps=dice.tint(dice.log_uniform(0.02, 0.5), 0.1),
        beam_reach=dice.uniform(10, 30),
        street_lamps=lamp * dice.log_uniform(0.06, 0.5) * lit,
        lamp_period=dice.uniform(22, 50),
        lamp_d=dice.choice((layout.offsets[0], layout.offsets[-1])),
    )
    for vehicle in scene.vehicles[: min(scene.vehicles_used, 7)]:
        vehicle.lamps = dice.uniform(1, 4)
        colour = dice.tint(dice.log_uniform(0.5, 4), 0.1) if vehicle.oncoming else np.array([0.02, 0.04, 0.5])
        for side in (-0.7, 0.7) if vehicle.s > 4 else ():
            _glare(scene, (vehicle.s, vehicle.d + side, 0.8), 0.25 if vehicle.oncoming else 0.13, colour)
    for index in range(1, 7) if lit else ():
        _glare(scene, (scene.light.lamp_period * (index - 0.5), scene.light.lamp_d, 8), 0.6, lamp * 2)
    for _ in range(dice.randint(0, 8)):
        place = (dice.uniform(25, 120), dice.gauss(0, 18), dice.uniform(1.5, 6))
        _glare(scene, place, dice.uniform(0.15, 0.7), dice.tint(dice.uniform(0.2, 1.5), 0.7))


def _glare(scene: Record, place: tuple[float, float, float], radius_m: float, colour: object) -> None:
    u, v = project(scene, *(np.array([value]) for value in place))[0]
    radius = max(radius_m * scene.camera.fx / place[0], 1.2)
    append(scene, "glares", u=u, v=v, radius=radius, colour=colour, streak=0.3 * scene.camera.fy)
