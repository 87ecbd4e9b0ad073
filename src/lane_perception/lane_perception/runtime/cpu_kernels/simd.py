"""A vector of `WIDTH` float32 values for Numba, which left alone does not keep a matrix product in registers.

LLVM spreads a vector over whatever registers the CPU has. Indices count the elements of a contiguous float32 array,
whatever its shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

# Six vectors of sums fill 24 of the 32 registers of AVX-512 or NEON, and 12 of the 16 of AVX2.
WIDTH = 64 if "+avx512f" in (numba.config.CPU_FEATURES or get_host_cpu_features()) else 16
LINE = 16  # floats in a cache line

Vector: TypeAlias = Any
_Function = TypeVar("_Function", bound=Callable[..., Any])
_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)


def inlined(function: _Function) -> _Function:
    """A part of a kernel. A real call would pass vectors through memory, and count references to arrays."""
    return cast(
        _Function, numba.njit(function, forceinline=True, error_model="numpy", _nrt=False, no_cpython_wrapper=True)
    )


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType(f"float32x{WIDTH}")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, pointee: Any = _FLOATS) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), pointee.as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _VECTOR(array, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, _VECTOR), emit


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start bringing a cache line into the second level. The index may lie beyond the array."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        read, second_level, data = _INT(0), _INT(2), _INT(1)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, second_level, data])

    return types.void(array, types.intp), emit


@intrinsic  # type: ignore[untyped-decorator]
def splat(_: Any, number: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_FLOATS(None), arguments[0], _INT(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))

    return _VECTOR(types.float32), emit


@intrinsic  # type: ignore[untyped-decorator]
def at_least(_: Any, vector: Any, floor: Any) -> Any:
    """NaN stays NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), arguments[1], arguments[0])

    return _VECTOR(_VECTOR, _VECTOR), emit


@intrinsic  # type: ignore[untyped-decorator]
def count_up(_: Any, array: Any, index: Any, amount: Any) -> Any:
    """Add to an int64 atomically, and return what it was."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, signature, arguments, ir.IntType(64))
        return builder.atomic_rmw("add", address, arguments[2], "seq_cst")

    return types.int64(array, types.intp, types.int64), emit


def _define(operation: Any, instruction: str) -> None:
    @intrinsic  # type: ignore[untyped-decorator]
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, instruction)(*arguments, flags=["contract"])  # which allows fused multiply-adds

        return _VECTOR(_VECTOR, _VECTOR), emit

    overload(operation, jit_options={"forceinline": True})(
        lambda left, right: (lambda left, right: apply(left, right)) if left == right == _VECTOR else None
    )


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
