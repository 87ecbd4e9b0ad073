"""The result of `lanestack sim`."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from drive_sim.loop.comfort import Comfort
from drive_sim.loop.result import EpisodeResult, rounded
from drive_sim.loop.rules import RULES
from drive_sim.loop.words import violations_in_words

FORMAT_VERSION = 1


class Driven(NamedTuple):
    """`plans` are counted by their status, and `backend` says where frames were drawn and lanes found, if any were."""

    result: EpisodeResult
    plans: dict[str, int]
    backend: str


def suite_report(suite: str, perception: str, drives: Sequence[Driven]) -> dict[str, Any]:
    """Totals, and then each episode. It holds no timing, so that it repeats exactly."""
    verdicts = [drive.result.verdict for drive in drives]
    collisions = [verdict.collision for verdict in verdicts if verdict.collision]
    violations = {rule: sum(verdict.violations[rule] for verdict in verdicts) for rule in RULES}
    endings, km = Counter(verdict.ended for verdict in verdicts), [verdict.km for verdict in verdicts]
    squared_error = np.average([each.lateral_error_rms_m**2 for each in verdicts], weights=km if any(km) else None)
    comfort = Comfort.of_drives([each.comfort for each in verdicts], [each.seconds for each in verdicts])
    report = {
        "format_version": FORMAT_VERSION,
        "suite": suite,
        "perception": perception,
        "episodes": len(drives),
        "completed": endings["completed"],
        "collisions": len(collisions),
        "at_fault_collisions": sum(collision.at_fault for collision in collisions),
        "road_departures": endings["off_road"],
        "rule_violations": sum(violations.values()),
        "violations": violations,
        "km": sum(km),
        "seconds": sum(verdict.seconds for verdict in verdicts),
        "lateral_error_rms_m": math.sqrt(squared_error),
        "max_lateral_error_m": max(verdict.max_lateral_error_m for verdict in verdicts),
        "comfort": asdict(comfort),
        "endings": dict(sorted(endings.items())),
        **_fault_totals([drive.result.faults for drive in drives if drive.result.faults]),
        "results": [drive.result.as_dict() | {"plans": drive.plans} for drive in drives],
    }
    return rounded(report)


def _fault_totals(accounts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    injected = [fault for account in accounts for fault in account["injected"]]
    totals = {
        "injected": len(injected),
        "reported": sum(bool(fault["report"]) for fault in injected),
        **{outcome: sum(each["outcome"] == outcome for each in accounts) for outcome in ("stopped", "recovered")},
        "left_lane": sum(each["left_lane"] for each in accounts),
    }
    return {"faults": totals} if accounts else {}


def suite_in_words(report: dict[str, Any]) -> str:
    comfort, results = report["comfort"], report["results"]
    rates, scales = (sorted({each["cameras"].get(key, 0) for each in results}) for key in ("rate_hz", "scale"))
    seen = f"{report['perception']} at {_listed(rates)} Hz" + (f", drawn at scale {_listed(scales)}" * any(scales))
    failed = [each["seed"] for each in results if each["ended"] != "completed"]
    lines = [
        f"{report['completed']} of {report['episodes']} completed, over {report['km']:.2f} km, with {seen}",
        f"collisions: {report['collisions']}, of which {report['at_fault_collisions']} at fault",
        f"road departures: {report['road_departures']}",
        f"rule violations: {report['rule_violations']}{violations_in_words(report['violations'])}",
        f"lateral error: {report['lateral_error_rms_m']:.3f} m RMS, at most {report['max_lateral_error_m']:.2f} m",
        f"comfort: {comfort['comfortable_share']:.0%} of the time; braking up to {comfort['max_braking_mps2']:.1f} and "
        f"cornering up to {comfort['max_lateral_acceleration_mps2']:.1f} m/s^2; "
        f"jerk {comfort['jerk_rms_mps3']:.2f} m/s^3 RMS",
    ]
    if faults := report.get("faults"):
        lines.append("faults: " + ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in faults.items()))
    if failed:
        lines.append(f"not completed: seed {_listed(failed)}. To watch one, add --seed N --episodes 1 --out DIR")
    return "\n".join(lines)


def _listed(numbers: Sequence[float]) -> str:
    return ", ".join(str(number).removesuffix(".0") for number in numbers)
