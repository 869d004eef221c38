"""Visitors' results, each kept for its own visitor, within a limit for each and one for all."""

import sys
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable
from types import FunctionType, ModuleType
from typing import Any, NamedTuple
from weakref import WeakSet

import numpy as np
import streamlit as st

from bagging_core import limits

MB = 2**20
MAX_RESULTS = 256
# Buffers from this size up are counted once, however many results hold them.
SHARED_BYTES = 2**16

# Bytes, by the identity of what holds them.
Weights = dict[int, int]

_lock = threading.RLock()
_memories: WeakSet["ResultCache"] = WeakSet()


class _Kept(NamedTuple):
    result: Any
    weights: Weights


class ResultCache:
    """The results on screen may pass the visitor's limit, or every click would compute them anew.

    Nothing passes the server's limit.
    """

    def __init__(self) -> None:
        self.nbytes = 0
        self._results: OrderedDict[Hashable, _Kept] = OrderedDict()
        self._holders: Counter[tuple[int, int]] = Counter()
        self._in_use: frozenset[Hashable] = frozenset()
        self._on_screen: frozenset[Hashable] = frozenset()
        self._last_used = time.monotonic()
        with _lock:
            _memories.add(self)

    def recall(self, key: Hashable, otherwise: Any = None) -> Any:
        with _lock:
            if key not in self._results:
                return otherwise
            self._results.move_to_end(key)
            return self._results[key].result

    def keep(self, key: Hashable, result: Any, in_use: Collection[Hashable] = ()) -> None:
        """Keep a result for a page that has so far used `in_use`, and make room for it."""
        weights = weigh(result)
        if sum(weights.values()) > limits.SERVER_CACHE_MB.value * MB:
            return
        with _lock:
            if key not in self._results:
                self._results[key] = _Kept(result, weights)
                self._count(weights, 1)
            self._make_room(self._on_screen | {key, *in_use})

    def show(self, keys: Collection[Hashable]) -> None:
        """A page with these results has been drawn, in place of the one before."""
        with _lock:
            self._on_screen = frozenset(keys)
            self._make_room(self._on_screen)

    def _make_room(self, in_use: frozenset[Hashable]) -> None:
        self._in_use, self._last_used = in_use, time.monotonic()
        for key in self._spare():
            if len(self._results) > MAX_RESULTS or self.nbytes > limits.VISITOR_CACHE_MB.value * MB:
                self._drop(key)
        while total_bytes() > limits.SERVER_CACHE_MB.value * MB:
            # Spare results go first, from whoever holds most; then those of the longest idle.
            if with_spare := [memory for memory in _memories if memory._spare()]:
                giver = max(with_spare, key=lambda memory: memory.nbytes)
                giver._drop(giver._spare()[0])
            else:
                holding = (memory for memory in _memories if memory._results)
                if (idlest := min(holding, key=lambda m: m._last_used, default=None)) is not None:
                    idlest._drop(next(iter(idlest._results)))

    def _spare(self) -> list[Hashable]:
        """Unused for longest first."""
        return [key for key in self._results if key not in self._in_use]

    def _drop(self, key: Hashable) -> None:
        self._count(self._results.pop(key).weights, -1)

    def _count(self, weights: Weights, change: int) -> None:
        for part in weights.items():
            was_held = part in self._holders
            self._holders[part] += change
            if not self._holders[part]:
                del self._holders[part]
            self.nbytes += part[1] * ((part in self._holders) - was_held)


def visitor_cache() -> ResultCache:
    state = st.session_state
    return state["memory"] if "memory" in state else state.setdefault("memory", ResultCache())


def total_bytes() -> int:
    with _lock:
        return sum(memory.nbytes for memory in _memories)


def weigh(result: Any) -> Weights:
    """About how many bytes a result holds. Its small parts are added up under its own identity."""
    weights, seen, pending = {id(result): 0}, set(), [result]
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
        holder = id(item) if size >= SHARED_BYTES else id(result)
        weights[holder] = weights.get(holder, 0) + size
    return weights
