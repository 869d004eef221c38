"""What the page holds of a visitor's data between runs, and must not be evicted."""

from typing import Any
from weakref import WeakKeyDictionary

from bagging_core.ui.server.cache import ResultCache, visitor_cache

# A desk goes when its visitor's memory does: when they remove their file, on any page, or leave.
_DESKS: WeakKeyDictionary[ResultCache, dict[str, Any]] = WeakKeyDictionary()


def desk() -> dict[str, Any]:
    return _DESKS.setdefault(visitor_cache(), {})
