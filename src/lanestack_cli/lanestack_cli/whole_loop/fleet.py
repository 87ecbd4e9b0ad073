"""The simulated roads and trips. The data engine gets their bags, and nothing else. Finished bags are kept."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from drive_sim.generate.dice import Dice
from drive_sim.maps.spec import Road
from drive_sim.world import World
from lanestack_cli.autolabel.survey import Survey, plan_survey
from lanestack_cli.autolabel.trips import TripPlan, make_world, record_trip
from lanestack_cli.whole_loop.defocus import record_defocused
from lanestack_core.output_folder import staged_output

DISTANCE_M = 100.0
_KINDS: tuple[Road, ...] = ("rural", "urban", "highway")
_MAPPING_TRIPS = 2
_SCORING_RATE_HZ = 1.25


@dataclass(frozen=True)
class Trip:
    """One drive, as a sound camera and as the faulty one would have recorded it."""

    sharp: Path
    blurred: Path


def drive_road(folder: Path, seed: int, number: int) -> tuple[list[Path], Path]:
    """Sharp trips to map it from, and a later, blurred one, with its own light, speed and traffic."""
    world, trip_seed = _build_road(folder, f"fleet {seed}", number)
    *plans, later = plan_survey(world, trip_seed, _MAPPING_TRIPS + 1, DISTANCE_M).trips
    sharp = [_recorded(world, plan, folder / f"{folder.name}-clear-{n}") for n, plan in enumerate(plans)]
    return sharp, _both_ways(world, later, folder).blurred


def drive_unseen_road(folder: Path, seed: int, number: int) -> tuple[Survey, Trip]:
    world, trip_seed = _build_road(folder, f"unseen {seed}", number)
    survey = plan_survey(world, trip_seed, 1, DISTANCE_M)
    return survey, _both_ways(world, replace(survey.trips[0], rate_hz=_SCORING_RATE_HZ), folder)


def truth_file(bag: Path) -> Path:
    return bag.with_suffix(".npz")


def _build_road(folder: Path, purpose: str, number: int) -> tuple[World, int]:
    """A world, and a seed for its trips. Roads of different purposes have nothing in common."""
    dice, kind = Dice(f"loop {purpose} {number}"), _KINDS[number % len(_KINDS)]
    shutil.rmtree(folder / "world", ignore_errors=True)
    return make_world(folder / "world", dice.getrandbits(31), kind, DISTANCE_M), dice.getrandbits(31)


def _both_ways(world: World, plan: TripPlan, folder: Path) -> Trip:
    trip = Trip(_recorded(world, plan, folder / f"{folder.name}-sharp"), folder / f"{folder.name}-blurred")
    if not trip.blurred.exists():
        with _whole(trip.blurred) as bag:
            record_defocused(trip.sharp, bag, plan.seed)
    return trip


def _recorded(world: World, plan: TripPlan, path: Path) -> Path:
    if not path.exists():
        with _whole(path) as bag:
            record_trip(world, plan, bag).save(truth_file(path))
    return path


@contextmanager
def _whole(bag: Path) -> Iterator[Path]:
    with staged_output(bag.parent, [bag.name], overwrite=False) as staging:
        yield staging / bag.name
