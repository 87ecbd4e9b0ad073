"""What the commands that work on recorded drives share."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lanestack_cli.console import progress_bar, results_alone, say
from lanestack_core.errors import InputError

if TYPE_CHECKING:
    from data_engine.jobs import Outcome

DrivesArgument = Annotated[list[Path], typer.Argument(metavar="DRIVE...", help="Bags, videos or folders of images.")]
RigOption = Annotated[str, typer.Option(metavar="FILE", help="Rig file, as for `run`.", show_default=False)]
TopicOption = Annotated[str, typer.Option(help="The front camera's, in a bag with several.", show_default=False)]
OdomTopicOption = Annotated[str, typer.Option(help="The odometry topic, in a bag with several.", show_default=False)]
RayOption = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="A Ray cluster whose nodes see the same files.", show_default=False),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Drives at once. 1 on this machine needs no Ray.", show_default="the cores")
]


def absolute(file: str) -> str:
    """A worker may have another working folder. A shell leaves the ~ of `--rig=~/rig.yaml` as it is."""
    return file and str(Path(file).expanduser().absolute())


def distinct_drives(drives: Sequence[Path]) -> list[Path]:
    """Resolved, in the order given. One that is missing is a slip of the keys, so it is refused and not skipped."""
    if missing := next((path for path in drives if not path.exists()), None):
        raise InputError(missing, "no such file or folder")
    return list(dict.fromkeys(path.resolve() for path in drives))


def run_reported(label: str, outcomes: Iterable["Outcome"], total: int) -> list["Outcome"]:
    """All of them, by drive. Each skipped drive and each warning gets a line, and Ctrl-C ends the command."""
    ended = []
    try:
        with results_alone(), progress_bar(label, total) as advance:
            for outcome in outcomes:
                if outcome.error:
                    say(f"skipped {outcome.error}")
                for warning in outcome.summary.get("warnings", ()):
                    say(f"{outcome.drive}: {warning}")
                ended.append(outcome)
                advance()
    except KeyboardInterrupt:
        say(f"Stopped after {len(ended)} of {total} drives. The same command goes on from there")
        raise typer.Exit(130) from None
    return sorted(ended, key=lambda outcome: outcome.drive)


def finished(outcomes: Sequence["Outcome"]) -> list["Outcome"]:
    """Those that were not skipped. With none, the command ends: each has had its line."""
    if not (done := [outcome for outcome in outcomes if not outcome.error]):
        raise typer.Exit(2)
    return done


def tally(outcomes: Sequence["Outcome"], as_json: bool) -> dict[str, object]:
    skipped = [{"drive": str(outcome.drive), "error": outcome.error} for outcome in outcomes if outcome.error]
    return {"resumed": sum(outcome.resumed for outcome in outcomes), "skipped": skipped if as_json else len(skipped)}
