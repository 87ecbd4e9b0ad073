"""Compiling in single precision, and the arithmetic that the kernels share.

Numba takes `0.5 * x` for float64 whatever `x` is, and most GPUs are 32 or 64 times slower at that.
"""

import math
from collections.abc import Callable
from types import FunctionType
from typing import Any, TypeVar, cast

import numba
import numpy as np

from drive_sim.shading import basics
from drive_sim.shading.basics import add, compiled, multiply, scale
from lanestack_core.arrays import Array

__all__ = ["add", "multiply", "scale"]

Vector = tuple[float, float, float]
_Function = TypeVar("_Function", bound=Callable[..., object])

real = cast(Callable[[float], float], np.float32)
unsigned = cast(Callable[[float], int], np.uint32)  # as an index, it is not checked for counting from the end
FAR = real(1e6)


def _narrowed(constant: Any) -> Any:
    if isinstance(constant, tuple):
        return tuple(map(_narrowed, constant))
    return np.float32(constant) if isinstance(constant, float) else constant


def _with_single_literals(function: Any) -> Any:
    code = function.__code__
    return FunctionType(code.replace(co_consts=_narrowed(code.co_consts)), function.__globals__)


def single(function: _Function) -> _Function:
    """Compile it with its literals as float32. An integer that meets a float must still go through `real`."""
    return cast(_Function, compiled(_with_single_literals(getattr(function, "py_func", function))))


def single_call(function: _Function) -> _Function:
    """As `single`, for a large function that is to be called, and not copied into each caller."""
    options = basics.clamp.targetoptions | {"forceinline": False}  # type: ignore[attr-defined]
    return cast(_Function, numba.jit(_with_single_literals(function), **options))


clamp, cover, mix = single(basics.clamp), single(basics.cover), single(basics.mix)


@single
def vector(values: Array) -> Vector:
    return values[0], values[1], values[2]


@single
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@single
def unit(a: Vector) -> Vector:
    return scale(a, 1.0 / math.sqrt(dot(a, a) + 1e-20))


@single
def combine(a: Vector, b: Vector, c: Vector, weights: Vector) -> Vector:
    return add(add(scale(a, weights[0]), b, weights[1]), c, weights[2])


@single
def floor(value: float) -> float:
    return real(math.floor(value))


@single
def repeats(position: float, period: float, length: float, footprint: float) -> float:
    """The share of a pixel's footprint that is covered by `length` in every `period`."""
    near, far = position - 0.5 * footprint, position + 0.5 * footprint
    before, after = floor(near / period), floor(far / period)
    covered = (after - before) * length + min(far - after * period, length) - min(near - before * period, length)
    return covered / footprint


@single
def cloudy(noise: Array, x: float, y: float) -> float:
    """Smooth noise of unit variance that repeats every 16 units, from its 256 × 256 values in one row."""
    left, top = floor(x * 16.0), floor(y * 16.0)
    u, v = x * 16.0 - left, y * 16.0 - top
    column, row = np.int32(left), np.int32(top) << 8
    a, b, c, d = column & 255, (column + 1) & 255, row & 0xFF00, (row + 256) & 0xFF00
    upper, lower = noise[c + a] + u * (noise[c + b] - noise[c + a]), noise[d + a] + u * (noise[d + b] - noise[d + a])
    return real(upper + v * (lower - upper))


@single
def scramble(value: int) -> int:
    """32 bits that look unrelated to those of any other value."""
    value = np.int64(unsigned(value * 0x2C1B3C6D))  # type: ignore[assignment]
    value = np.int64(unsigned((value ^ (value >> 15)) * 0x297A2D39))  # type: ignore[assignment]
    value = np.int64(unsigned((value ^ (value >> 13)) * 0x1B873593))  # type: ignore[assignment]
    return value ^ (value >> 16)


@single
def chance(a: float, b: float) -> float:
    """From 0 to 1, and constant between whole values of `a` and `b`."""
    return real(scramble(int(floor(a)) * 7919 + int(floor(b))) & 0xFFFF) / 65536.0
