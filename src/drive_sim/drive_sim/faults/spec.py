"""A fault as a scenario file gives it, and as one episode draws it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from drive_sim.drawn import Drawn, between, draw

Kind = Literal[
    "camera_dead",
    "camera_frozen",
    "camera_blinded",
    "frames_out_of_order",
    "lanes_nan",
    "odometry_dead",
    "odometry_frozen",
    "odometry_jump",
    "odometry_nan",
    "odometry_out_of_order",
    "node_killed",
    "disk_full",
]
Node = Literal["camera_ingest", "lane_perception", "bev_fusion", "planner", "follower"]

MAX_FAULTS = 100
_OWN_KEYS = {"node": "node_killed", "level": "camera_blinded", "jump_m": "odometry_jump", "jump_deg": "odometry_jump"}
_STREAM = 71  # of the seed's random numbers


class FaultSpec(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    kind: Kind
    at_s: Annotated[Drawn, between(0, 1e5)] = Field(default=(2, 3), description="When it begins")
    for_s: Annotated[Drawn, between(0.001, 1e5)] | None = Field(default=None, description="By default, for good")
    node: Node | None = Field(default=None, description="The one that is killed, and restarted after for_s")
    level: Annotated[Drawn, between(0, 1)] = Field(default=(0, 1), description="Of a blinded camera: 1 is white")
    jump_m: Annotated[Drawn, between(0, 1e7)] = Field(default=(2, 30), description="In a direction by the seed")
    jump_deg: Annotated[Drawn, between(-180, 180)] = Field(default=(-30, 30), description="To the left")

    @model_validator(mode="after")
    def _keys_fit_the_kind(self) -> "FaultSpec":
        if self.kind == "node_killed" and not self.node:
            raise ValueError("node_killed needs a node")
        for key, kind in _OWN_KEYS.items():
            if key in self.model_fields_set and kind != self.kind:
                raise ValueError(f"{key} goes with {kind}, not with {self.kind}")
        return self


@dataclass(frozen=True, eq=False)
class Fault:
    """`shift_m` is x + iy in the car's frame."""

    kind: Kind
    node: Node | None
    start_s: float
    end_s: float
    level: float
    shift_m: complex
    turn_rad: float

    def lasts_at(self, time_s: float) -> bool:
        return self.start_s <= time_s < self.end_s


def draw_faults(specs: Sequence[FaultSpec], seed: int) -> list[Fault]:
    rng, faults = np.random.default_rng([seed, _STREAM]), []
    for spec in specs:
        start_s = draw(spec.at_s, rng)
        end_s = start_s + draw(spec.for_s, rng) if spec.for_s else math.inf
        shift_m = complex(draw(spec.jump_m, rng) * np.exp(1j * rng.uniform(0, math.tau)))
        turn_rad = math.radians(draw(spec.jump_deg, rng))
        faults.append(Fault(spec.kind, spec.node, start_s, end_s, draw(spec.level, rng), shift_m, turn_rad))
    return faults
