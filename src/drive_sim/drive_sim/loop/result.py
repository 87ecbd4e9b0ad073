"""How an episode went."""

from dataclasses import asdict, dataclass
from typing import Any

from drive_sim.loop.referee import Verdict


@dataclass(frozen=True)
class EpisodeResult:
    """`cameras` has their rate and, if the stack saw through them, their scale and the conditions."""

    seed: int
    scenario: str
    cameras: dict[str, Any]
    verdict: Verdict
    faults: dict[str, Any] | None = None

    def as_dict(self) -> dict[str, Any]:
        drive = {"seed": self.seed, "scenario": self.scenario, **asdict(self.verdict), "cameras": self.cameras}
        return rounded(drive | ({"faults": self.faults} if self.faults else {}))


def rounded(values: dict[str, Any]) -> dict[str, Any]:
    def shorter(value: Any) -> Any:
        return round(float(value), 4) + 0.0 if isinstance(value, float) else value

    return {key: rounded(value) if isinstance(value, dict) else shorter(value) for key, value in values.items()}
