"""In a scenario file: a number, or the [least, most] from which each episode draws one."""

from typing import Annotated

import numpy as np
from pydantic import AfterValidator, BeforeValidator

Span = tuple[float, float]


def _as_span(value: object) -> object:
    return value if isinstance(value, list | tuple) else (value, value)


Drawn = Annotated[Span, BeforeValidator(_as_span)]


def between(low: float, high: float) -> AfterValidator:
    def check(span: Span) -> Span:
        if not low <= span[0] <= span[1] <= high:
            raise ValueError(f"must be a number from {low:g} to {high:g}, or a rising pair of such numbers")
        return span

    return AfterValidator(check)


def whole(span: Span) -> Span:
    if any(end % 1 for end in span):
        raise ValueError("must be a whole number, or a pair of them")
    return span


def draw(span: Span, rng: np.random.Generator) -> float:
    return float(rng.uniform(*span))


def draw_count(span: Span, rng: np.random.Generator) -> int:
    """A whole number, from either end inclusive. A fixed one takes nothing from the generator."""
    least, most = map(round, span)
    return least if least == most else int(rng.integers(least, most + 1))
