"""What the engine is asked to run."""

from dataclasses import dataclass

from lane_perception.runtime.cpu_kernels.task import Kind

Shape = tuple[int, int, int]  # height, width, channels


@dataclass(frozen=True)
class Layer:
    """Maps go by name. A layer fills its `target` from `channel` on, which is how maps are concatenated.

    A convolution has the tensors `<weights>.weight`, as (outputs, height, width, inputs), and `<weights>.bias`.
    Where its outputs are no multiple of 64, it may overwrite the target's channels up to the next one.
    """

    kind: Kind
    source: str
    target: str
    channel: int = 0
    other: str = ""
    weights: str = ""
    relu: bool = False
