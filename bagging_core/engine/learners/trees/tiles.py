"""A tile is one byte for each of many rows. It stays in SIMD registers while a tree is applied."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, register_model

from bagging_core.engine.learners.trees.simd import address, repeat

TILE = 128
_BYTES = ir.VectorType(ir.IntType(8), TILE)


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
