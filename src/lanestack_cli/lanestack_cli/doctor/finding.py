"""One fact about a machine, and what to do about it."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["ok", "note", "warning", "error"]


@dataclass(frozen=True)
class Finding:
    """A `note` is something optional that is absent, a `warning` costs speed or a feature, and an `error` is broken."""

    status: Status
    found: str
    fix: str = ""
