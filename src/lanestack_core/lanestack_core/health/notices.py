"""Brief events, kept for long enough to be seen on /diagnostics."""

_SHOWN_NS = 2_000_000_000


class Notices:
    """The texts are few and fixed, so that a run of events is one warning."""

    def __init__(self) -> None:
        self._stamps_ns: dict[str, int] = {}

    def add(self, text: str, stamp_ns: int) -> None:
        self._stamps_ns[text] = stamp_ns

    def around(self, stamp_ns: int) -> list[str]:
        self._stamps_ns = {text: at_ns for text, at_ns in self._stamps_ns.items() if abs(stamp_ns - at_ns) <= _SHOWN_NS}
        return list(self._stamps_ns)
