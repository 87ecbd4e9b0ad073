"""How an episode went, for programs and for people."""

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

    def as_dict(self) -> dict[str, Any]:
        return rounded({"seed": self.seed, "scenario": self.scenario, **asdict(self.verdict), "cameras": self.cameras})


def episode_in_words(episode: dict[str, Any]) -> str:
    """From `EpisodeResult.as_dict`."""
    ended = "stopped" if episode["ended"] == "cut_short" else episode["ended"].replace("_", " ")
    if collision := episode["collision"]:
        ended += f" ({collision['hit'].replace('_', ' ')}, {'our' if collision['at_fault'] else 'not our'} fault)"
    return (
        f"seed {episode['seed']}, {episode['scenario']}: {ended} after {episode['km'] * 1000:.0f} m and "
        f"{episode['seconds']:.1f} s, {episode['lateral_error_rms_m']:.2f} m RMS from the lane's middle"
        + violations_in_words(episode["violations"])
    )


def violations_in_words(violations: dict[str, int]) -> str:
    """In brackets after a space, or nothing."""
    counts = ", ".join(f"{rule.replace('_', ' ')}: {count}" for rule, count in violations.items() if count)
    return counts and f" ({counts})"


def rounded(values: dict[str, Any]) -> dict[str, Any]:
    def shorter(value: Any) -> Any:
        return round(float(value), 4) + 0.0 if isinstance(value, float) else value

    return {key: rounded(value) if isinstance(value, dict) else shorter(value) for key, value in values.items()}
