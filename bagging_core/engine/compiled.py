"""How this project compiles a loop: cached on disk, without the GIL, and without fastmath."""

import hashlib
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache

Kernel = Callable[..., Any]

# The linter refuses relative imports, so every import from this package names it in full.
_PACKAGE_IMPORT = re.compile(rf"^(?:from|import) ({__package__}[\w.]*)(?: import (.*))?", re.M)


def kernel(function: Kernel) -> Kernel:
    return _compile(function)


def inner_kernel(function: Kernel) -> Kernel:
    """For loops that allocate nothing.

    They skip the reference counting of their array arguments, which would cost more than the work
    itself on small tree nodes.
    """
    return _compile(function, _nrt=False)


def inlined(function: Kernel) -> Kernel:
    """For steps that only kernels call. A call would copy every array of the tuples passed."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
    return njit(function, error_model="numpy", forceinline=True, **options)


def pasted(function: Kernel) -> Kernel:
    """Like `inlined`, for a large step with one caller: its code is then compiled only once."""
    return njit(function, error_model="numpy", inline="always")


def as_input(values: Any, kind: Any = None) -> Any:
    """An array, or a named tuple of them, in the one layout that kernels are compiled for.

    Numba compiles anew for read-only memory, such as a mapped file. That is passed off as writable,
    without a copy, so the kernel must only read it.
    """
    if isinstance(values, tuple):
        return type(values)(*map(as_input, values))
    array = np.asarray(values, kind, order="C")
    if array.flags.carray:
        return array
    if not array.flags.aligned:
        return array.copy()
    interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array)).view(array.dtype)


def _compile(function: Kernel, **options: Any) -> Kernel:
    compiled = njit(function, nogil=True, error_model="numpy", **options)
    # Numba raises where it finds no folder to write to. The kernel then lasts for this process.
    with suppress(RuntimeError):
        if compiled is not function:
            compiled._cache = _KernelCache(function)
    return compiled


class _KernelCache(FunctionCache):
    """Numba's cache on disk, except that a damaged file or a full disk only costs a compilation."""

    def __init__(self, function: Kernel) -> None:
        super().__init__(function)
        # Numba checks only a kernel's own file, though it builds in what it uses from others.
        self._cache_file._source_stamp = _stamp(function.__module__)

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            # Unpickling a damaged file can raise nearly anything.
            return self._forget()

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except Exception:
            # The index is written first, and must not point to an older kernel's file.
            self._forget()

    def _forget(self) -> None:
        with suppress(OSError):
            Path(self._cache_file._index_path).unlink()


@cache
def _stamp(module: str) -> str:
    """A digest of the module's source, and of all in this package that it imports, however far."""
    reached, digest = [module], hashlib.sha256()
    for name in reached:
        source = Path(str(sys.modules[name].__file__)).read_text(encoding="utf-8")
        digest.update(source.encode())
        for parent, names in _PACKAGE_IMPORT.findall(source):
            for found in [parent, *(f"{parent}.{child}" for child in re.findall(r"\w+", names))]:
                if found in sys.modules and found not in reached:
                    reached.append(found)
    return digest.hexdigest()
