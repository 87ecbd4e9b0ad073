"""Rectangles on the ground, for kernels. A pose is the tuple (x, y, cosine, sine) of a rectangle's middle."""

from lanestack_core.compiled import inner

BoxPose = tuple[float, float, float, float]


@inner
def separation(
    one: BoxPose, half_length: float, half_width: float, other: BoxPose, along: float, across: float
) -> float:
    """The widest gap that a side of either leaves, which is negative if they overlap.

    `along` and `across` are half the other's length and width.
    """
    east, north = other[0] - one[0], other[1] - one[1]
    cos, sin = abs(one[2] * other[2] + one[3] * other[3]), abs(one[2] * other[3] - one[3] * other[2])
    return max(
        abs(east * one[2] + north * one[3]) - half_length - along * cos - across * sin,
        abs(north * one[2] - east * one[3]) - half_width - along * sin - across * cos,
        abs(east * other[2] + north * other[3]) - along - half_length * cos - half_width * sin,
        abs(north * other[2] - east * other[3]) - across - half_length * sin - half_width * cos,
    )
