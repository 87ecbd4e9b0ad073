"""The verdicts that the page saved, taken into the label folder."""

from collections.abc import Sequence
from pathlib import Path

from data_engine.labels.folder import DECISIONS, LabelFolder
from data_engine.labels.verdicts import Decisions, read_decisions
from lanestack_core.atomic_file import write_atomically
from lanestack_core.errors import InputError


def apply_decisions(out: Path, files: Sequence[Path]) -> dict[str, int]:
    """A later verdict replaces an earlier one. One on labels that have since been made anew is `outdated`.

    If any file is unusable, nothing changes.
    """
    folder, saved = LabelFolder(out), {file: read_decisions(file) for file in files}
    named = {each.picture for decisions in saved.values() for each in decisions}
    digests = {frame.picture: frame.digest for frame in folder.frames() if frame.picture in named}
    kept, counts = dict(folder.decisions), {"applied": 0, "outdated": 0}
    for file, decisions in saved.items():
        if decisions and not any(each.picture in digests for each in decisions):
            raise InputError(file, f"is about other pictures than those of {out}")
        for each in decisions:
            if is_current := digests.get(each.picture) == each.digest:
                kept[each.picture, each.digest] = each
            counts["applied" if is_current else "outdated"] += 1
    if counts["applied"]:
        decided = Decisions(decisions=[kept[key] for key in sorted(kept) if kept[key].verdict != "undecided"])
        write_atomically(out / DECISIONS, decided.model_dump_json(indent=1).encode() + b"\n")
    return counts
