"""What the commands that work on many drives share."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated

import typer

from lanestack_cli.console import progress_bar, results_alone, say

if TYPE_CHECKING:
    from data_engine.jobs import Outcome

RayOption = Annotated[
    str | None,
    typer.Option("--ray", metavar="ADDRESS", help="A Ray cluster whose nodes see the same files.", show_default=False),
]
WorkersOption = Annotated[
    int | None, typer.Option(min=1, help="Drives at once. 1 on this machine needs no Ray.", show_default="the cores")
]


def run_reported(label: str, outcomes: Iterable["Outcome"], total: int) -> list["Outcome"]:
    """All of them, by drive. Each skipped drive gets a line, and Ctrl-C ends the command."""
    ended = []
    try:
        with results_alone(), progress_bar(label, total) as advance:
            for outcome in outcomes:
                if outcome.error:
                    say(f"skipped {outcome.error}")
                ended.append(outcome)
                advance()
    except KeyboardInterrupt:
        say(f"Stopped after {len(ended)} of {total} drives. The same command goes on from there")
        raise typer.Exit(130) from None
    return sorted(ended, key=lambda outcome: outcome.drive)
