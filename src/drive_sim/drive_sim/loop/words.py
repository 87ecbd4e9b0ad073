"""An episode's result as a line of text."""

from typing import Any

from drive_sim.faults.words import faults_in_words


def episode_in_words(episode: dict[str, Any]) -> str:
    """From `EpisodeResult.as_dict`."""
    ended = "stopped" if episode["ended"] == "cut_short" else episode["ended"].replace("_", " ")
    if collision := episode["collision"]:
        ended += f" ({collision['hit'].replace('_', ' ')}, {'our' if collision['at_fault'] else 'not our'} fault)"
    return (
        f"seed {episode['seed']}, {episode['scenario']}: {ended} after {episode['km'] * 1000:.0f} m and "
        f"{episode['seconds']:.1f} s, {episode['lateral_error_rms_m']:.2f} m RMS from the lane's middle"
        + violations_in_words(episode["violations"])
        + (faults_in_words(episode["faults"]) if "faults" in episode else "")
    )


def violations_in_words(violations: dict[str, int]) -> str:
    """In brackets after a space, or nothing."""
    counts = ", ".join(f"{rule.replace('_', ' ')}: {count}" for rule, count in violations.items() if count)
    return counts and f" ({counts})"
