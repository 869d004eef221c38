"""What a result is made of, and how many bytes that holds."""

import sys
from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

MB = 2**20
# Buffers from this size up are counted once, however many results hold them.
LARGE_BYTES = 2**16

# Bytes, by the identity of what holds them.
Weights = dict[int, int]


def weigh(result: Any) -> Weights:
    """About how many bytes a result holds. Its small parts are added up under its own identity."""
    weights = {id(result): 0}
    for part, size in parts(result):
        holder = id(part) if size >= LARGE_BYTES else id(result)
        weights[holder] = weights.get(holder, 0) + size
    return weights


def parts(result: Any) -> Iterator[tuple[Any, int]]:
    """The result and every object in it, once, with the bytes that each holds by itself."""
    seen, pending = set(), [result]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        size = 0
        if isinstance(item, dict):
            pending += list(item.values())
        elif isinstance(item, list | tuple):
            pending += item
        elif isinstance(item, np.ndarray) and isinstance(item.base, np.ndarray):
            # A view keeps all of its base alive.
            pending.append(item.base)
        elif hasattr(item, "nbytes"):
            size = item.nbytes
        elif hasattr(item, "node_count"):
            # scikit-learn's compiled tree, which shows its arrays only when it is pickled.
            size = sum(getattr(part, "nbytes", 0) for part in item.__getstate__().values())
        elif hasattr(item, "__dict__") and not hasattr(item, "memory_usage"):
            pending += list(vars(item).values())
        else:
            size = sys.getsizeof(item)
        yield item, size
