"""Operations on vectors and packed numbers, for loops that Numba cannot vectorise itself.

The vectors are plain LLVM ones, which it maps onto whatever registers the processor has. A tile is
one byte for each of many rows. A pair is two 32-bit numbers in one uint64, which moves in one step
and sorts by the high one.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.cgutils import do_boundscheck, get_or_insert_function
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from bagging_core.engine.compiled import inlined

SIMD_WIDTH = 8
_INDEX = ir.IntType(32)
_FLOATS = ir.VectorType(ir.DoubleType(), SIMD_WIDTH)
TILE = 128
_BYTES = ir.VectorType(ir.IntType(8), TILE)
_HALF = np.uint64(32)
_LOW_BITS = np.uint64(2**32 - 1)


class _SimdType(types.Type):
    """LANES float64 values. Wherever it meets a number, the number fills every lane."""


@register_model(_SimdType)
class _SimdModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


_vector = _SimdType("SimdVector")


def repeat(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, count)(None))


def _spread(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [
        value
        if kind == _vector
        else repeat(builder, context.cast(builder, value, kind, types.float64), SIMD_WIDTH)
        for kind, value in zip(signature.args, values, strict=True)
    ]


def address(context: Any, builder: Any, array: Any, values: Any, vector: Any) -> Any:
    """Of the element `values[1]` of the contiguous array `values[0]`."""
    own = context.make_array(array)(context, builder, values[0])
    if context.enable_boundscheck:
        count = context.get_abi_sizeof(vector) // context.get_abi_sizeof(own.data.type.pointee)
        for place in (values[1], builder.add(values[1], values[1].type(count - 1))):
            do_boundscheck(context, builder, place, own.nitems)
    return builder.bitcast(builder.gep(own.data, [values[1]]), vector.as_pointer())


def _define_operator(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def result_type(context: Any) -> Any:
        return lambda first, second: _vector if _vector in (first, second) else None

    @lower_builtin(operation, _SimdType, types.Any)
    @lower_builtin(operation, types.Number, _SimdType)
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_spread(context, builder, signature, values))


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def fill(typing: Any, number: Any) -> Any:
    return _vector(number), lambda *arguments: _spread(*arguments)[0]


@intrinsic
def load(typing: Any, array: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(address(context, builder, array, values, _FLOATS), align=8)

    return _vector(array, types.int64), generate


@intrinsic
def load_every_other(typing: Any, array: Any, first: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        wide = ir.VectorType(ir.DoubleType(), 2 * SIMD_WIDTH)
        loaded = builder.load(address(context, builder, array, values, wide), align=8)
        evens = ir.VectorType(_INDEX, SIMD_WIDTH)(list(range(0, 2 * SIMD_WIDTH, 2)))
        return builder.shuffle_vector(loaded, loaded, evens)

    return _vector(array, types.int64), generate


@intrinsic
def add_two(typing: Any, sums: Any, first: Any, records: Any, index: Any) -> Any:
    """Add a record of two float64 fields into `sums[first : first + 2]`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        two = ir.VectorType(ir.DoubleType(), 2)
        target = address(context, builder, sums, values, two)
        added = builder.load(address(context, builder, records, values[2:], two), align=8)
        builder.store(builder.fadd(builder.load(target, align=8), added), target, align=8)

    return types.void(sums, types.int64, records, types.int64), generate


@intrinsic
def store(typing: Any, array: Any, first: Any, simd: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values, _FLOATS), align=8)

    return types.void(array, types.int64, simd), generate


@intrinsic
def if_above(typing: Any, first: Any, second: Any, then: Any, otherwise: Any) -> Any:
    """`then if first > second else otherwise`, lane by lane."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        first, second, then, otherwise = _spread(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", first, second), then, otherwise)

    return _vector(first, second, then, otherwise), generate


@intrinsic
def choose(typing: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise` for two numbers, where a branch would be mispredicted."""
    kind = typing.unify_types(then, otherwise)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return kind(types.boolean, kind, kind), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Ask for an element's cache line ahead of its use. An index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        pointer = builder.bitcast(builder.gep(data, [values[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INDEX, _INDEX, _INDEX])
        function = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # For reading, into every level of the cache, as data.
        builder.call(function, [pointer, _INDEX(0), _INDEX(3), _INDEX(1)])

    return types.void(array, types.int64), generate


@intrinsic(prefer_literal=True)
def count_below(typing: Any, keys: Any, first: Any, width: Any, key: Any) -> Any:
    """`(keys[first : first + width] < key).sum()`, for int32 keys and a constant width."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        repeated = repeat(builder, values[3], width.literal_value)
        loaded = builder.load(address(context, builder, keys, values, repeated.type), align=4)
        below = builder.icmp_signed("<", loaded, repeated)
        count = builder.ctpop(builder.bitcast(below, ir.IntType(width.literal_value)))
        return builder.zext(count, ir.IntType(64))

    return types.int64(keys, types.int64, width, types.int32), generate


class _TileType(types.Type):
    pass


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _BYTES)


_tile = _TileType("Tile")


@intrinsic
def zero_tile(typing: Any) -> Any:
    return _tile(), lambda *_: _BYTES(None)


@intrinsic
def store_tile(typing: Any, array: Any, first: Any, tile: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], address(context, builder, array, values, _BYTES), align=1)

    return types.void(array, types.int64, tile), generate


@intrinsic
def move_above(
    typing: Any, keys: Any, first: Any, limit: Any, tile: Any, source: Any, target: Any
) -> Any:
    """`where((tile == source) & (keys[first : first + TILE] > limit), target, tile)`, for int8."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        loaded = builder.load(address(context, builder, keys, values, _BYTES), align=1)
        limit, source, target = (repeat(builder, values[place], TILE) for place in (2, 4, 5))
        is_here = builder.icmp_signed("==", values[3], source)
        moves = builder.and_(is_here, builder.icmp_signed(">", loaded, limit))
        return builder.select(moves, target, values[3])

    return _tile(keys, types.int64, types.int8, tile, types.uint8, types.uint8), generate


@inlined
def pair(high: int, low: int) -> np.uint64:
    return np.uint64(high) << _HALF | np.uint64(low)


@inlined
def high_of(both: np.uint64) -> np.int64:
    return np.int64(both >> _HALF)


@inlined
def low_of(both: np.uint64) -> np.int64:
    return np.int64(both & _LOW_BITS)
