"""Whether a node that has ended is started again, for the launch files and `lanestack run` alike."""

import signal
from collections import deque

BAD_INPUT = 2
MOST_RESTARTS, WITHIN_S = 5, 300.0


class Restarts:
    """One for each node."""

    def __init__(self) -> None:
        self.count = 0
        self._times_s: deque[float] = deque(maxlen=MOST_RESTARTS)

    def allow(self, status: int, now_s: float) -> bool:
        """Bad input is final, unless the node has run before: its camera may be busy for a moment."""
        keeps_dying = len(self._times_s) == MOST_RESTARTS and now_s - self._times_s[0] < WITHIN_S
        if keeps_dying or (status == BAD_INPUT and not self.count):
            return False
        self._times_s.append(now_s)
        self.count += 1
        return True


def how_it_ended(status: int) -> str:
    """`status` is a return code as `subprocess` gives it."""
    if status < 0:
        return f"was killed by {next((each.name for each in signal.Signals if each == -status), f'signal {-status}')}"
    return f"died with status {status}" if status else "was told to stop by another process"


def restart_notice(node: str, status: int) -> str:
    return f"the {node} node {how_it_ended(status)}, and has been restarted"
