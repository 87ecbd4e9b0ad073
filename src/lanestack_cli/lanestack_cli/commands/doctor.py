"""`lanestack doctor`."""

import json
from collections import Counter
from dataclasses import asdict

import typer
from rich.console import Console
from rich.text import Text

from lanestack_cli.commands.options import JsonOption
from lanestack_cli.doctor.finding import Finding

FORMAT_VERSION = 1
_STYLES = {"ok": "green", "note": "dim", "warning": "yellow", "error": "bold red"}


def doctor(as_json: JsonOption = False) -> None:
    """Check this machine, and say how to fix what is wrong. The status is 1 if something is broken."""
    from lanestack_cli.doctor.examination import examine
    from lanestack_cli.doctor.machine import Machine

    findings = examine(Machine())
    ok = all(finding.status != "error" for _, finding in findings)
    if as_json:
        listed = [{"check": check, **asdict(finding)} for check, finding in findings]
        print(json.dumps({"format_version": FORMAT_VERSION, "ok": ok, "findings": listed}))
    else:
        _show(findings)
    raise typer.Exit(0 if ok else 1)


def _show(findings: list[tuple[str, Finding]]) -> None:
    """No line is broken, so that a fix can be copied."""
    console = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
    width = max(len(check) for check, _ in findings)
    for check, finding in findings:
        console.print(Text(f"{finding.status:8}", _STYLES[finding.status]), f"{check:{width}}  {finding.found}")
        if finding.fix:
            console.print(f"{'':8} {'':{width}}  fix: {finding.fix}")
    counts = Counter(finding.status for _, finding in findings)
    console.print(f"\nErrors: {counts['error']}. Warnings: {counts['warning']}.")
