"""A Numba type for one vector register of floats, since Numba does not vectorise our loops.

Kernels say in ordinary arithmetic what to do to `LANES` neurons at once, and LLVM picks the
instructions for whichever CPU it is on. Comparisons give 1.0 or 0.0 in each lane. Kernels call the
functions here without `builder`, and with an array and an index in place of `address` and `room`.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable

from msnn.kernels.compiler import call

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
HAS_PAIRS = "+avx512bf16" in _FEATURES  # a lane can multiply two bfloat16 at once
BLOCK = 32  # items that `nonzero` looks at

_WORD = ir.IntType(32)
_FLOATS, _WORDS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(_WORD, LANES)
_FLAGS = ("nnan", "nsz", "contract")  # `x * (a < b)` may become a mask, but no sum is reordered

vector = type("Vector", (types.Type,), {})(f"Vector{LANES}")
register_model(type(vector))(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _repeat(builder: Any, scalar: Any, lanes: int = LANES) -> Any:
    blank = ir.VectorType(scalar.type, lanes)(ir.Undefined)
    first = builder.insert_element(blank, scalar, _WORD(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_WORD, lanes)(0))


def _define(emit: Callable[..., Any], symbol: Any = None, result: Any = vector) -> Any:
    """Teach Numba a function, or the operator `symbol`. A float argument fills every lane."""

    def typer(a: Any = None, b: Any = None, c: Any = None) -> Any:
        return result if symbol is None or vector in (a, b) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, values = signature.args, list(values)
        for i, kind in enumerate(kinds):
            if isinstance(kind, types.Float):
                values[i] = _repeat(builder, context.cast(builder, values[i], kind, types.float32))
            elif isinstance(kind, types.Array):
                array = context.make_array(kind)(context, builder, values[0])
                index = cgutils.unpack_tuple(builder, values[1])
                address = cgutils.get_item_pointer(context, builder, kind, array, index)
                room = builder.sub(builder.extract_value(array.shape, kind.ndim - 1), index[-1])
                values[:2] = builder.bitcast(address, array.data.type), builder.trunc(room, _WORD)
        return emit(builder, *values)

    type_callable(symbol or emit)(lambda context: typer)
    operands = [(vector,), (vector, vector), (vector, types.Float), (types.Float, vector)]
    for signature in operands if symbol else [(types.VarArg(types.Any),)]:
        lower_builtin(symbol or emit, *signature)(lower)
    return emit


_define(lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), operator.add)
_define(lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), operator.iadd)
_define(lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS), operator.sub)
_define(lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS), operator.mul)
_define(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered("<", a, b), _FLOATS), operator.lt)
_define(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _FLOATS), operator.gt)
_define(lambda builder, a: call(builder, f"llvm.fabs.v{LANES}f32", _FLOATS, a), abs)
fill = _define(lambda builder, value: value)
# The whole vectors from an index on. They must be aligned, as those of a new tensor are.
vectors = _define(
    lambda builder, address, room: builder.bitcast(address, _FLOATS.as_pointer()),
    result=types.CPointer(vector),
)


def _access(builder: Any, address: Any, room: Any, lanes: int, value: Any = None) -> Any:
    """Read `lanes` items, or write `value`, but nothing beyond the end of the last axis."""
    kind, places = ir.VectorType(address.type.pointee, lanes), ir.VectorType(_WORD, lanes)
    inside = builder.icmp_signed("<", places(list(range(lanes))), _repeat(builder, room, lanes))
    address, found = builder.bitcast(address, kind.as_pointer()), cgutils.alloca_once(builder, kind)
    name = f"llvm.masked.{'store' if value else 'load'}.v{lanes}{kind.element.intrinsic_name}.p0"
    # Without AVX-512 a mask is slow, so whole vectors take a branch in which it is a constant.
    with builder.if_else(builder.icmp_signed(">=", room, _WORD(lanes))) as branches:
        for branch, mask in zip(branches, (inside.type(1), inside), strict=True):
            with branch:
                where = address, _WORD(1), mask
                if value:
                    call(builder, name, ir.VoidType(), value, *where)
                else:
                    builder.store(call(builder, name, kind, *where, kind(None)), found)
    return builder.load(found)


def _bfloat16(builder: Any, value: Any) -> Any:
    return builder.lshr(builder.add(builder.bitcast(value, _WORDS), _WORDS(0x8000)), _WORDS(16))


@_define
def load(builder: Any, address: Any, room: Any) -> Any:
    """From floats, bytes, or bfloat16 seen as int16. Lanes past the last axis's end are zero."""
    value = _access(builder, address, room, LANES)
    if value.type.element == ir.IntType(16):
        return builder.bitcast(builder.shl(builder.zext(value, _WORDS), _WORDS(16)), _FLOATS)
    return value if value.type == _FLOATS else builder.uitofp(value, _FLOATS)


@partial(_define, result=types.void)
def store(builder: Any, address: Any, room: Any, value: Any) -> None:
    """The reverse of `load`."""
    if (kind := ir.VectorType(address.type.pointee, LANES)) != _FLOATS:
        is_byte = kind.element.width == 8
        words = builder.fptosi(value, _WORDS) if is_byte else _bfloat16(builder, value)
        value = builder.trunc(words, kind)
    _access(builder, address, room, LANES, value)


@partial(_define, result=types.int64)
def nonzero(builder: Any, address: Any, room: Any) -> Any:
    """A bit for each of the next `BLOCK` items, set unless it is zero."""
    found = _access(builder, address, room, BLOCK)
    found = builder.bitcast(found, ir.VectorType(_WORD, BLOCK)) if "f" in str(found.type) else found
    bits = builder.bitcast(builder.icmp_signed("!=", found, found.type(0)), ir.IntType(BLOCK))
    return builder.zext(bits, ir.IntType(64))


@partial(_define, result=types.CPointer(vector))
def registers(builder: Any) -> Any:
    """Up to 32 vectors, all zero. They stay in registers if loops over them have fixed bounds."""
    room = cgutils.alloca_once_value(builder, ir.ArrayType(_FLOATS, 32)(None))
    return builder.bitcast(room, _FLOATS.as_pointer())


@_define
def bit(builder: Any, numbers: Any, place: Any) -> Any:
    """One binary digit of the whole number in each lane."""
    digit = _repeat(builder, builder.shl(_WORD(1), builder.trunc(place, _WORD)))
    found = builder.and_(builder.fptosi(numbers, _WORDS), digit)
    return builder.uitofp(builder.icmp_signed("!=", found, _WORDS(0)), _FLOATS)


@_define
def pair(builder: Any, first: Any, second: Any) -> Any:
    """Two vectors in one: each lane holds a pair of bfloat16."""
    upper = builder.shl(_bfloat16(builder, second), _WORDS(16))
    return builder.bitcast(builder.or_(_bfloat16(builder, first), upper), _FLOATS)


@_define
def add_times(builder: Any, total: Any, amount: Any, values: Any) -> Any:
    """`total + amount * values`. An int32 amount is a pair, and then so is each of the values."""
    if amount.type == _FLOATS:
        return builder.fadd(total, builder.fmul(amount, values, flags=_FLAGS), flags=_FLAGS)
    pairs = _repeat(builder, amount), builder.bitcast(values, _WORDS)
    return call(builder, "llvm.x86.avx512bf16.dpbf16ps.512", _FLOATS, total, *pairs)


@partial(_define, result=types.void)
def transpose(builder: Any, square: Any) -> None:
    """Transpose `LANES` registers in place, by interleaving their two halves again and again."""
    places, half = [builder.gep(square, [_WORD(i)]) for i in range(LANES)], LANES // 2
    rows = [builder.load(place) for place in places]
    orders = [[first + i // 2 + i % 2 * LANES for i in range(LANES)] for first in (0, half)]
    for _ in range(half.bit_length()):
        halves = zip(rows[:half], rows[half:], strict=True)
        rows = [builder.shuffle_vector(*two, _WORDS(order)) for two in halves for order in orders]
    for row, place in zip(rows, places, strict=True):
        builder.store(row, place)
