"""One lane graph gives many looks."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from drive_sim.generate.dice import Dice
from drive_sim.world.tile import Material, Semantic
from lanestack_core.arrays import Array

Setting = Literal["urban", "rural"]

_YELLOW = (0.07, 0.62, 1.0)
_GREENS = ((0.03, 0.11, 0.05), (0.04, 0.13, 0.09), (0.07, 0.19, 0.22), (0.03, 0.08, 0.04))
# Period and length of the dashes in several countries' codes, for fast roads and for slow ones.
_FAST_DASHES = ((14.6, 3.66), (12.2, 3.05), (15, 6), (12, 4), (9, 3))
_SLOW_DASHES = ((6, 2), (9, 3), (10, 4), (6, 3), (4.5, 3))


class Look(BaseModel):
    """The seed chooses whatever is None."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = Field(default=0, description="Chooses the materials, the paint and what stands beside the road")
    setting: Setting | None = Field(default=None, description="By default, urban if the map has kerbs")
    paint_wear: float | None = Field(default=None, ge=0, le=1, description="0 is new, and 1 is gone")
    clutter: float = Field(default=1, ge=0, le=3, description="Scales the number of buildings, trees and parked cars")
    parked_share: float | None = Field(default=None, ge=0, le=1, description="Of the places at the kerb that are taken")
    blind_corners: bool = Field(default=False, description="A building stands right at each corner of a junction")
    obstacles_in_lanes_per_km: float = Field(default=0, ge=0, le=100, description="Odd things, on each km of lane")


@dataclass(frozen=True)
class Finish:
    """What a piece of ground is, and is made of."""

    semantic: Semantic
    material: Material
    colour: Array


class Style:
    """All that a look's seed decides for the whole world."""

    def __init__(self, look: Look) -> None:
        self.look, self.urban = look, look.setting == "urban"
        dice = self.dice("style")
        concrete = dice.chance(0.15)
        grey = dice.uniform(0.18, 0.28) if concrete else dice.log_uniform(0.05, 0.17)
        self.road = Finish(Semantic.ROAD, Material.CONCRETE if concrete else Material.ASPHALT, dice.tint(grey, 0.03))
        self.paving = Finish(Semantic.SHOULDER, self.road.material, self.road.colour)
        self.shoulder = Finish(Semantic.SHOULDER, Material.ASPHALT, self.road.colour * dice.uniform(0.8, 1.2))
        self.pavement = Finish(Semantic.PAVEMENT, Material.SLABS, dice.tint(dice.uniform(0.18, 0.36), 0.06))
        self.cycle_lane = Finish(Semantic.ROAD, Material.ASPHALT, self.road.colour * dice.choice((1, (0.7, 0.8, 1.7))))
        self.kerb = Finish(Semantic.KERB, Material.CONCRETE, dice.tint(dice.uniform(0.3, 0.5), 0.03))
        self.terrain = Finish(Semantic.TERRAIN, Material.GRASS, dice.tint(dice.choice(_GREENS), 0.15))
        if dice.chance(0.15):
            self.terrain = Finish(Semantic.TERRAIN, Material.GRAVEL, dice.tint((0.13, 0.2, 0.26), 0.1))
        island = dice.choice((self.pavement, self.terrain))
        self.median = Finish(Semantic.MEDIAN, island.material, island.colour)
        self.foliage = dice.tint(dice.choice(_GREENS), 0.15) * 0.8
        self.shoulder_m = dice.uniform(0.4, 1.2)
        self.hard_shoulder_m = dice.uniform(1.2, 3)
        self.hills_m = dice.uniform(0, 1.5) if self.urban else dice.uniform(1, 9)

        self.white = dice.tint(min(max(grey * dice.uniform(3.5, 7), 0.45), 0.9), 0.02)
        self.centre_colour = dice.tint(_YELLOW, 0.06) * self.white * 0.85 if dice.chance(0.4) else self.white
        self.line_m = dice.uniform(0.11, 0.17)
        self.edge_line_m = self.line_m * dice.uniform(1, 1.5)
        self.fast_dashes, self.slow_dashes = dice.choice(_FAST_DASHES), dice.choice(_SLOW_DASHES)
        wear = dice.uniform(0.25, 0.5) if dice.chance(0.2) else dice.uniform(0, 0.25)
        self.wear = wear if look.paint_wear is None else look.paint_wear

        self.trees_per_hectare = look.clutter * (dice.uniform(2, 10) if self.urban else dice.log_uniform(3, 35))
        self.built_share = look.clutter * (dice.uniform(0.6, 0.95) if self.urban else dice.uniform(0, 0.08))
        parked_share = look.clutter * dice.uniform(0.2, 0.8)
        self.parked_share = parked_share if look.parked_share is None else look.parked_share
        self.storeys = dice.uniform(2, 6) if self.urban else 1.3
        self.pole_spacing_m = dice.uniform(25, 45) if self.urban or dice.chance(0.4) else 0.0
        self.street_lamps = self.urban or dice.chance(0.5)
        self.barrier_share = dice.uniform(0, 1)
        self.concrete_barriers = dice.chance(0.35)
        self.overhead_signals = dice.chance(0.6)

    def dice(self, *subject: object) -> Dice:
        """Each subject has its own, so that no choice depends on the order in which the world is built."""
        return Dice(f"{self.look.seed} {subject}")
