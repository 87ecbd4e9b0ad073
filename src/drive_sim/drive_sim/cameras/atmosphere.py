"""From conditions and a seed to the light of one drive."""

import math
from dataclasses import dataclass

import numpy as np

from drive_sim.cameras.conditions import Conditions
from drive_sim.cameras.records import ATMOSPHERE
from drive_sim.generate.dice import Dice
from drive_sim.generate.weather import LED, SODIUM
from drive_sim.records import Record, fill
from drive_sim.sensor import SENSITIVITY
from lanestack_core.arrays import Array

_CONTRAST_LENGTHS = 3.0  # things vanish at 5% contrast, which is after three lengths of extinction
_DAYLIGHT = {"day": (0.8, 1.2), "low_sun": (0.4, 0.7), "dusk": (0.02, 0.1), "night": (0.0008, 0.004)}


@dataclass(frozen=True, eq=False)
class Atmosphere:
    """`record` is one ATMOSPHERE. `headlamps` is the colour of a beam."""

    record: Array
    dark: bool
    headlamps: Array

    @classmethod
    def create(cls, conditions: Conditions, seed: int) -> "Atmosphere":
        dice, records = Dice(f"atmosphere {seed}"), np.zeros(1, ATMOSPHERE)
        air, dark = records.view(np.recarray)[0], conditions.time_of_day in ("dusk", "night")
        _clear_sky(air, dice, conditions)
        if conditions.weather != "clear":
            _grey_sky(air, dice, conditions)
        daylight = dice.log_uniform(*_DAYLIGHT[conditions.time_of_day])
        for name in ("sun", "ambient", "zenith", "haze"):
            air[name] *= daylight
        air.land = dice.tint((0.05, 0.1, 0.07), 0.15) * (air.ambient + air.sun * air.to_sun[2])
        if dark:
            air.street_lamp, air.lit_windows = dice.tint(dice.choice((SODIUM, LED)), 0.1) * 5, dice.uniform(0.01, 0.06)
        fill(air, seed=dice.uniform(0, 16), road_wear=dice.uniform(0.4, 1.8), cracks=dice.maybe(0.5, 0.2, 1))
        fill(air, dirt=conditions.dirt, grey=dice.log_uniform(0.07, 0.12), sensitivity=dice.tint(SENSITIVITY))
        air.glow, air.brake_glow = ((0, 4, 0.1, 1.2), 0.6) if dark else ((0, 0.6, 0, 3), 1.5)
        air.longest_exposure = dice.log_uniform(1.5, 5)
        return cls(records, dark, dice.tint(dice.log_uniform(40, 90), 0.08) * dark)


def _clear_sky(air: Record, dice: Dice, conditions: Conditions) -> None:
    low = conditions.time_of_day == "low_sun"
    elevation, bearing = math.radians(dice.uniform(4, 16) if low else dice.uniform(25, 70)), dice.uniform(0, math.tau)
    air.to_sun = math.cos(elevation) * math.cos(bearing), math.cos(elevation) * math.sin(bearing), math.sin(elevation)
    air.sun, air.sun_disc = dice.tint((0.45, 0.8, 1.15) if low else (0.85, 0.95, 1.0)), 1
    air.ambient, air.zenith = dice.tint((0.34, 0.28, 0.24)) * dice.uniform(0.7, 1.3), dice.tint((0.65, 0.33, 0.16))
    air.haze = dice.tint((0.5, 0.52, 0.58) if low else (0.7, 0.62, 0.54))
    air.visibility, air.glare = dice.log_uniform(1000, 5000), dice.log_uniform(0.03, 0.1)
    air.clouds, air.hills = dice.uniform(-1.2, 0.8), dice.log_uniform(0.008, 0.06)
    if conditions.time_of_day in ("dusk", "night"):
        air.sun = 0


def _grey_sky(air: Record, dice: Dice, conditions: Conditions) -> None:
    """The brightest light comes from overhead, which leaves a shadow under each car."""
    air.to_sun, air.sun_disc, air.clouds = (0.0, 0.0, 1.0), 0, dice.uniform(1, 3)
    air.haze = air.zenith = dice.tint((0.5, 0.48, 0.46))
    air.ambient, air.sun = air.haze * 0.65, air.haze * 0.35 * air.sun.any()
    if conditions.weather == "rain":
        air.rain, air.wet = 0.3 + 0.7 * conditions.severity, 0.5 + 0.5 * conditions.severity
        air.visibility, air.glare = 2500 * 0.12**conditions.severity / _CONTRAST_LENGTHS, 1.5 * air.glare
    elif conditions.weather == "fog":
        air.visibility, air.glare = 600 * 0.1**conditions.severity / _CONTRAST_LENGTHS, 2 * air.glare
