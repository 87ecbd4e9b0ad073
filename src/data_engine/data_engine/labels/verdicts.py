"""What people have said of labelled pictures. The review page saves such a file, and the label folder keeps one."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict

from lanestack_core.errors import InputError
from lanestack_core.yaml_file import FirstVersion, validated

Verdict = Literal["accept", "reject", "undecided"]


class Decision(BaseModel):
    """`digest` is that of the labels that were shown."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    picture: str
    digest: str
    verdict: Verdict


class Decisions(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: FirstVersion = 1
    decisions: list[Decision]


def read_decisions(path: Path) -> list[Decision]:
    try:
        values = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(path, error.strerror or str(error)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"is not the JSON that the review page saves: {error}") from error
    return validated(path, values, Decisions).decisions
