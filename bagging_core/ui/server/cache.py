"""Kept results: the server's for built-in data, and each visitor's own, within byte limits.

An array, a table or a model is built-in only if that very object is part of a result that was
computed from built-in arguments. A file's bytes never are, so nothing made from them is either.
"""

import sys
import threading
import time
from collections import Counter, OrderedDict
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, fields, is_dataclass
from types import FunctionType, ModuleType
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import numpy as np
import streamlit as st

from bagging_core import limits

MB = 2**20
# Buffers from this size up are counted once, however many results hold them.
LARGE_BYTES = 2**16

# Bytes, by the identity of what holds them.
Weights = dict[int, int]
_SETTINGS = (type(None), bool, int, float, str, range, np.number, np.bool_)
_built_in: WeakValueDictionary[int, Any] = WeakValueDictionary()
MAX_RESULTS, MAX_SHARED_RESULTS = 256, 2_048
# A visitor's cache, in their session's state.
STATE_KEY = "results"
MISSING: Any = object()
_lock = threading.RLock()
_caches: WeakSet["ResultCache"] = WeakSet()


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


def mark_built_in(result: Any) -> None:
    for part, _ in parts(result):
        if type(part).__weakrefoffset__:
            _built_in[id(part)] = part


def is_built_in(value: Any) -> bool:
    if isinstance(value, _SETTINGS) or _built_in.get(id(value)) is value:
        return True
    if isinstance(value, FunctionType):
        return value.__closure__ is None and is_built_in(value.__defaults__)
    if isinstance(value, tuple | list | frozenset):
        return all(map(is_built_in, value))
    if is_dataclass(value):
        return all(is_built_in(getattr(value, field.name)) for field in fields(value))
    return False


@dataclass
class _Kept:
    result: Any
    weights: Weights
    # What it took to compute. The lowest `worth` goes first.
    seconds: float
    worth: float


class ResultCache:
    """The results on screen may pass the visitor's limit, or every click would compute them anew.

    Nothing passes the server's limit. The longer a result took, the longer it stays unused (the
    GreedyDual rule), so dragged sliders do not push out a slow lesson.
    """

    def __init__(self, is_shared: bool = False) -> None:
        self.is_shared = is_shared
        self.nbytes = 0
        self._results: OrderedDict[Hashable, _Kept] = OrderedDict()
        self._holders: Counter[tuple[int, int]] = Counter()
        self._in_use: frozenset[Hashable] = frozenset()
        self._on_screen: frozenset[Hashable] = frozenset()
        self._last_used = time.monotonic()
        self._dropped_worth = 0.0
        with _lock:
            _caches.add(self)

    def recall(self, key: Hashable, otherwise: Any = None) -> Any:
        with _lock:
            if (kept := self._results.get(key)) is None:
                return otherwise
            self._results.move_to_end(key)
            kept.worth = self._dropped_worth + kept.seconds
            return kept.result

    def keep(
        self, key: Hashable, result: Any, in_use: Collection[Hashable] = (), seconds: float = 0.0
    ) -> int:
        """Keep a result for a page that has so far used `in_use`. Gives the bytes that it adds."""
        if self.is_shared:
            mark_built_in(result)
        weights = weigh(result)
        with _lock:
            added = sum(part[1] for part in weights.items() if part not in self._holders)
            if sum(weights.values()) <= limits.SERVER_CACHE_MB.value * MB:
                if key not in self._results:
                    worth = self._dropped_worth + seconds
                    self._results[key] = _Kept(result, weights, seconds, worth)
                    self._count(weights, 1)
                self._make_room(self._on_screen | {key, *in_use})
            return added

    def weigh_again(self, keys: Collection[Hashable]) -> None:
        """A result grows when a part of it is computed on first use."""
        for key in keys:
            if kept := self._results.get(key):
                weights = weigh(kept.result)
                with _lock:
                    if self._results.get(key) is kept:
                        self._count(kept.weights, -1)
                        self._count(weights, 1)
                        kept.weights = weights

    def show(self, keys: Collection[Hashable]) -> None:
        """A page with these results has been drawn, in place of the one before."""
        with _lock:
            self._on_screen = frozenset(keys)
            self._make_room(self._on_screen)

    def clear(self) -> None:
        with _lock:
            for key in list(self._results):
                self._drop(key)

    def _make_room(self, in_use: frozenset[Hashable]) -> None:
        self._in_use, self._last_used = in_use, time.monotonic()
        for key in self._spare() if self._is_full() else ():
            if not self._is_full():
                break
            self._drop(key)
        while total_bytes() > limits.SERVER_CACHE_MB.value * MB:
            # Spare results go first, from whoever holds most; then those of the longest idle.
            if with_spare := [cache for cache in _caches if cache._spare()]:
                giver = max(with_spare, key=lambda cache: cache.nbytes)
                giver._drop(giver._spare()[0])
            else:
                holding = (cache for cache in _caches if cache._results)
                if (idlest := min(holding, key=lambda c: c._last_used, default=None)) is not None:
                    idlest._drop(next(iter(idlest._results)))

    def _is_full(self) -> bool:
        if self.is_shared:
            return len(self._results) > MAX_SHARED_RESULTS
        return len(self._results) > MAX_RESULTS or self.nbytes > limits.VISITOR_CACHE_MB.value * MB

    def _spare(self) -> list[Hashable]:
        """Those on nobody's screen, in the order in which they go."""
        users = _caches if self.is_shared else [self]
        in_use = frozenset().union(*(user._in_use for user in users))
        spare = [pair for pair in self._results.items() if pair[0] not in in_use]
        return [key for key, _ in sorted(spare, key=lambda pair: pair[1].worth)]

    def _drop(self, key: Hashable) -> None:
        kept = self._results.pop(key)
        self._dropped_worth = max(self._dropped_worth, kept.worth)
        self._count(kept.weights, -1)

    def _count(self, weights: Weights, change: int) -> None:
        for part in weights.items():
            was_held = part in self._holders
            self._holders[part] += change
            if not self._holders[part]:
                del self._holders[part]
            self.nbytes += part[1] * ((part in self._holders) - was_held)


SHARED = ResultCache(is_shared=True)


def visitor_cache() -> ResultCache:
    state = st.session_state
    return state[STATE_KEY] if STATE_KEY in state else state.setdefault(STATE_KEY, ResultCache())


def total_bytes() -> int:
    with _lock:
        return sum(cache.nbytes for cache in _caches)


def drop_spare(nbytes: int) -> int:
    """Drop spare results of this many bytes, the largest first; or none, if they hold fewer."""
    with _lock:
        spare = [(cache, key) for cache in _caches for key in cache._spare()]
        holders = Counter(
            (cache, part) for cache, key in spare for part in cache._results[key].weights.items()
        )
        if sum(part[1] for (c, part), n in holders.items() if c._holders[part] == n) < nbytes:
            return 0
        spare.sort(key=lambda pair: sum(pair[0]._results[pair[1]].weights.values()))
        dropped = 0
        while spare and dropped < nbytes:
            cache, key = spare.pop()
            before = cache.nbytes
            cache._drop(key)
            dropped += before - cache.nbytes
        return dropped
