"""A Numba type for one vector register of floats.

Numba does not vectorise our loops by itself. With this type they say what to do to `LANES` neurons
at once, in ordinary arithmetic, and LLVM picks the instructions for whichever CPU it is on.
Comparisons give 1.0 or 0.0 in each lane.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from msnn.kernels.compiler import call

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_WORDS = ir.VectorType(ir.IntType(32), LANES)
_HALVES = ir.VectorType(ir.IntType(16), LANES)
# Enough freedom to turn `x * (a < b)` into a mask, and none to reorder a sum.
_FLAGS = ("nnan", "nsz", "contract")


class _Vector(types.Type):
    def __init__(self) -> None:
        super().__init__(f"Vector{LANES}")


vector = _Vector()
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeat(builder: Any, scalar: Any) -> Any:
    blank = ir.VectorType(scalar.type, LANES)(ir.Undefined)
    first = builder.insert_element(blank, scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _WORDS(0))


def _define(function: Any, emit: Callable[..., Any], *signatures: tuple[Any, ...]) -> None:
    """Teach Numba `function` for vectors. A float among the arguments fills every lane."""

    def typer(a: Any, b: Any = None) -> Any:
        kinds = tuple(types.Float if isinstance(x, types.Float) else x for x in (a, b) if x)
        return vector if kinds in signatures else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = [
            x if kind == vector else _repeat(builder, context.cast(builder, x, kind, types.float32))
            for x, kind in zip(arguments, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    type_callable(function)(lambda context: typer)
    for signature in signatures:
        lower_builtin(function, *signature)(lower)


def _compare(symbol: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(
        builder.fcmp_ordered(symbol, a, b), _FLOATS(1.0), _FLOATS(0.0)
    )


def fill(value: float) -> Any:
    """A vector with `value` in every lane."""
    raise NotImplementedError("fill exists only inside compiled kernels")


_PAIRS = ((vector, vector), (vector, types.Float), (types.Float, vector))
_define(operator.add, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), *_PAIRS)
_define(operator.sub, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS), *_PAIRS)
_define(operator.mul, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS), *_PAIRS)
_define(operator.lt, _compare("<"), *_PAIRS)
_define(operator.gt, _compare(">"), *_PAIRS)
_define(abs, lambda builder, a: call(builder, f"llvm.fabs.v{LANES}f32", _FLOATS, a), (vector,))
_define(fill, lambda builder, a: a, (types.Float,))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any]:
    """Where `array[index]` is, and which lanes from there are inside the array's last axis."""
    kind, index_kind = signature.args[:2]
    if kind.dtype not in (types.float32, types.int16):
        raise TypeError(f"The kernels take float32 or bfloat16, not {kind.dtype}.")
    array = context.make_array(kind)(context, builder, arguments[0])
    values = cgutils.unpack_tuple(builder, arguments[1])
    index = [
        context.cast(builder, *pair, types.intp) for pair in zip(values, index_kind, strict=True)
    ]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, index)
    room = builder.sub(builder.extract_value(array.shape, kind.ndim - 1), index[-1])
    room = _repeat(builder, builder.trunc(room, ir.IntType(32)))
    lanes = _FLOATS if kind.dtype == types.float32 else _HALVES
    inside = builder.icmp_signed("<", _WORDS(list(range(LANES))), room)
    return builder.bitcast(pointer, lanes.as_pointer()), inside


def _access(whole: bool) -> tuple[Any, Any]:
    """A load and a store, for arrays of float32 or of bfloat16 seen as int16."""

    def masked(verb: str, lanes: Any) -> str:
        return f"llvm.masked.{verb}.v{LANES}{'f32' if lanes == _FLOATS else 'i16'}.p0"

    def emit_load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer, inside = _address(context, builder, signature, arguments)
        lanes = _FLOATS if signature.args[0].dtype == types.float32 else _HALVES
        if whole:
            value = builder.load(pointer, align=2)
        else:
            two = ir.IntType(32)(2)
            value = call(builder, masked("load", lanes), lanes, pointer, two, inside, lanes(None))
        if lanes == _HALVES:
            value = builder.bitcast(builder.shl(builder.zext(value, _WORDS), _WORDS(16)), _FLOATS)
        return value

    def emit_store(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer, inside = _address(context, builder, signature, arguments)
        value = arguments[2]
        if signature.args[0].dtype != types.float32:
            rounded = builder.add(builder.bitcast(value, _WORDS), _WORDS(0x8000))
            value = builder.trunc(builder.lshr(rounded, _WORDS(16)), _HALVES)
        if whole:
            builder.store(value, pointer, align=2)
        else:
            two = ir.IntType(32)(2)
            call(builder, masked("store", value.type), ir.VoidType(), value, pointer, two, inside)

    return (
        intrinsic(lambda context, array, index: (vector(array, index), emit_load)),
        intrinsic(lambda context, array, index, x: (types.void(array, index, x), emit_store)),
    )


# load(array, index) reads the lanes from `array[index]` on, and stops at the end of the last axis.
load, store = _access(whole=False)
# These do not look for the end: for arrays whose last axis is padded to whole vectors.
load_whole, store_whole = _access(whole=True)
