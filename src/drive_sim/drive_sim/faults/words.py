"""An episode's faults as text."""

from typing import Any


def faults_in_words(account: dict[str, Any]) -> str:
    """From `Witness.account`, each part after a semicolon."""
    parts = [
        f"{each['kind']} at {each['at_s']:.1f} s, "
        + (f"reported after {each['reported_after_s']:.2f} s ({each['report']})" if each["report"] else "not reported")
        for each in account["injected"]
    ]
    parts += [account["outcome"], "a wheel left the lane" * account["left_lane"]]
    return "".join(f"; {part}" for part in parts if part)
