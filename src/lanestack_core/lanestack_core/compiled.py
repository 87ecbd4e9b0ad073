"""The inner loops are compiled by Numba, for the types that they are annotated with, before the first frame."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar, cast, get_type_hints

import numba

from lanestack_core.arrays import Array

# All are contiguous. An array of another layout would be compiled for when it first came, in the middle of a drive.
Vector = Annotated[Array, numba.float64[::1]]
Table = Annotated[Array, numba.float64[:, ::1]]
Stack = Annotated[Array, numba.float64[:, :, ::1]]
Indices = Annotated[Array, numba.int64[::1]]
IndexTable = Annotated[Array, numba.int64[:, ::1]]
Cells = Annotated[Array, numba.int8[:, ::1]]
Plane = Annotated[Array, numba.float32[:, ::1]]
Mask = Annotated[Array, numba.boolean[:, ::1]]
Curves = Annotated[Array, numba.complex128[:, ::1]]

_Function = TypeVar("_Function", bound=Callable[..., Any])
_SCALARS = {float: numba.float64, int: numba.int64, bool: numba.boolean}
KERNELS: list[Any] = []


def kernel(function: _Function) -> _Function:
    """For a function that Python calls. Its machine code is cached until its own file changes."""
    KERNELS.append(numba.njit(function, cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True))
    return cast(_Function, KERNELS[-1])


def inner(function: _Function) -> _Function:
    """For a function that only kernels call."""
    options = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return cast(_Function, numba.njit(function, **options))


def compile_kernels() -> None:
    for each in KERNELS:
        if not each.signatures:
            each.compile(annotated_types(each.py_func))


def annotated_types(annotated: Any) -> tuple[Any, ...]:
    """Numba's, of a function's arguments or a named tuple's fields."""
    hints = get_type_hints(annotated, include_extras=True)
    return tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")


def _numba_type(hint: Any) -> Any:
    if hasattr(hint, "_fields"):
        return numba.types.BaseTuple.from_types(annotated_types(hint), hint)
    return _SCALARS[hint] if hint in _SCALARS else hint.__metadata__[0]
