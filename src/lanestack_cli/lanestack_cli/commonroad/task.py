"""One file's work, from its scenario to its results on disk."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from lanestack_cli.commonroad.drive import drive_scenario
from lanestack_cli.commonroad.picture import draw_drive
from lanestack_cli.commonroad.scenario import read_scenario
from lanestack_cli.commonroad.solution import is_own_solution, write_solution
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError
from lanestack_core.output_folder import check_output_file

BAD_FILE, FAILED = "bad file", "failed"

Result = dict[str, Any]


@dataclass(frozen=True)
class Task:
    """`refusal` says why its results have no place to go."""

    scenario: Path
    solution: Path
    picture: Path | None
    settings: Mapping[str, object]
    refusal: str = ""


def make_tasks(
    scenarios: Sequence[Path], out: Path, settings: Mapping[str, object], pictures: bool, overwrite: bool
) -> Iterator[Task]:
    """A file that is given twice is driven once. Only this command's own earlier results are replaced unasked."""
    inputs = {_identity(path) for path in scenarios}
    owners: dict[Path, Path] = {}
    for path in {(_identity(path), path.name): path for path in scenarios}.values():
        solution = out / path.name
        picture = out / f"{path.name.removesuffix('.xml')}.png" if pictures else None
        try:
            for result in filter(None, [solution, picture]) if path.is_file() or path.is_fifo() else ():
                if _identity(result) in inputs:
                    raise InputError(path, f"its result would replace the input {result}: choose another --out")
                if (owner := owners.setdefault(result, path)) != path:
                    raise InputError(
                        path, f"{result} is the result of {owner}: rename one, or plan it into another --out"
                    )
                check_output_file(result, overwrite or is_own_solution(solution))
            yield Task(path, solution, picture, settings)
        except (InputError, OSError) as error:
            yield Task(path, solution, picture, settings, str(error))


def _identity(path: Path) -> object:
    """The same for all links to one file."""
    try:
        status = path.stat()
    except OSError:
        return path
    return status.st_dev, status.st_ino


def carry_out(task: Task) -> Result:
    """It never raises for a file, so that the others go on."""
    try:
        result = {"outcome": BAD_FILE, "detail": task.refusal} if task.refusal else _drive(task)
    except InputError as error:
        result = {"outcome": BAD_FILE, "detail": str(error)}
    except Exception as error:
        result = {"outcome": FAILED, "detail": f"{task.scenario}: a fault of lanestack's own: {error!r}"}
    return {"file": str(task.scenario), **result}


def _drive(task: Task) -> Result:
    scenario = read_scenario(task.scenario)
    drive = drive_scenario(scenario, task.settings)
    write_solution(task.solution, scenario, drive.states)
    if task.picture:
        write_atomically(task.picture, draw_drive(scenario, drive))
    return {
        "scenario": scenario.id,
        **asdict(drive.verdict),
        "time_s": round(drive.verdict.step * scenario.step_s, 6),
        "plans": drive.statuses,
        "map_flaws": scenario.flaws,
        "solution": str(task.solution),
    }
