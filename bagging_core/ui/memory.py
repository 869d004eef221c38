"""One visitor's results, kept up to a number of bytes and dropped when the visitor leaves."""

import sys
from collections import OrderedDict
from collections.abc import Hashable
from types import FunctionType, ModuleType
from typing import Any

import streamlit as st

MAX_BYTES = 400 * 2**20
MAX_RESULTS = 96


class Memory:
    def __init__(self) -> None:
        self._results: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._results

    def recall(self, key: Hashable) -> Any:
        self._results.move_to_end(key)
        return self._results[key][0]

    def keep(self, key: Hashable, result: Any) -> None:
        """Make room by dropping the results unused for longest. The new one always stays."""
        self._results[key] = (result, weigh(result))
        while len(self._results) > 1 and (
            len(self._results) > MAX_RESULTS
            or sum(size for _, size in self._results.values()) > MAX_BYTES
        ):
            self._results.popitem(last=False)


def visitor_memory() -> Memory:
    return st.session_state.setdefault("memory", Memory())


def weigh(result: Any) -> int:
    """About how many bytes a result holds."""
    total, seen, pending = 0, set(), [result]
    while pending:
        item = pending.pop()
        if id(item) in seen or isinstance(item, type | ModuleType | FunctionType):
            continue
        seen.add(id(item))
        if isinstance(item, dict):
            pending += item.values()
        elif isinstance(item, list | tuple):
            pending += item
        elif hasattr(item, "nbytes"):
            total += item.nbytes
        elif hasattr(item, "__dict__") and not hasattr(item, "memory_usage"):
            pending += vars(item).values()
        else:
            total += sys.getsizeof(item)
    return total
