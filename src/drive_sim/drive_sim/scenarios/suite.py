"""A suite is a folder of scenario files, one such file, a map or a built world."""

from dataclasses import dataclass
from pathlib import Path

from drive_sim.scenarios.scenario import Goal, Scenario, load_scenario
from drive_sim.world.manifest import is_world
from lanestack_core.errors import InputError

_SHIPPED = Path(__file__).parent
_SCENARIO_SUFFIXES = (".yaml", ".yml")
_MAP_SUFFIXES = (".osm", ".xml")
_GOAL_ON_A_MAP = Goal(distance_m=150)  # a small map has few longer routes to choose from


@dataclass(frozen=True)
class Suite:
    """`scenarios` are by their files' names, in that order."""

    scenarios: dict[str, Scenario]

    def pick(self, seed: int) -> tuple[str, Scenario]:
        """Seeds take the scenarios in turn, so a seed alone names an episode."""
        return list(self.scenarios.items())[seed % len(self.scenarios)]


def shipped_suites() -> list[str]:
    return sorted({file.parent.name for file in _SHIPPED.glob("*/*.yaml")})


def load_suite(name: str) -> Suite:
    """A shipped suite's name wins over a folder of that name, which is then `./name`. `name/scenario` is one of it."""
    shipped, _, scenario = name.partition("/")
    if shipped in shipped_suites() and (not scenario or (_SHIPPED / f"{name}.yaml").is_file()):
        path = _SHIPPED / (f"{name}.yaml" if scenario else shipped)
    elif not name or not (path := Path(name).expanduser()).exists():
        raise InputError(name or "SUITE", f"no such file or folder, and the suites are {', '.join(shipped_suites())}")
    if is_world(path) or (path.is_file() and path.suffix.lower() in _MAP_SUFFIXES):
        return Suite({path.name: Scenario(map_file=str(path), goal=_GOAL_ON_A_MAP)})
    if path.is_dir():
        return Suite({file.name: load_scenario(file) for file in _scenario_files(path)})
    return Suite({path.name: load_scenario(path)})


def _scenario_files(folder: Path) -> list[Path]:
    """Hidden files are left out: editors and macOS leave them beside the real ones."""
    files = [file for file in folder.iterdir() if file.suffix.lower() in _SCENARIO_SUFFIXES and file.name[0] != "."]
    if not files:
        raise InputError(folder, "holds no scenario file, which would end in .yaml")
    return sorted(files)
