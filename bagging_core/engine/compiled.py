"""How this project compiles a loop: cached on disk, without the GIL, and without fastmath."""

import gc
import hashlib
import logging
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
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.runtime import rtsys
from numba.core.types.misc import unliteral

Kernel = Callable[..., Any]

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
# Compiling makes many objects. Searching them for garbage as often as usual adds a fifth to it.
_OBJECTS_PER_COLLECTION = 100_000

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
    options = {"no_cpython_wrapper": True, "_nrt": False, "pipeline_class": _StepCompiler}
    step = njit(function, forceinline=True, **options, **_OPTIONS)
    if step is not function:
        # Numba would compile the step once more for each constant that it is given.
        typed = step.get_call_template
        step.get_call_template = lambda kinds, named: typed(tuple(map(unliteral, kinds)), named)
    return step


def awaits_compiling(compiled: Any) -> bool:
    """Whether this kernel has a cache on disk, and is neither there nor in memory."""
    store = getattr(compiled, "_cache", None)
    return isinstance(store, _KernelCache) and not compiled.signatures and store.is_empty()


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
    compiled = njit(function, nogil=True, pipeline_class=_KernelCompiler, **options, **_OPTIONS)
    # Numba raises where it finds no folder to write to. The kernel then lasts for this process.
    with suppress(RuntimeError):
        if compiled is not function:
            compiled._cache = _KernelCache(function)
    return compiled


class _KernelCompiler(Compiler):
    """It runs only for a kernel that is not in the cache."""

    def compile_extra(self, function: Kernel) -> Any:
        _announce()
        thresholds = gc.get_threshold()
        gc.set_threshold(thresholds[0] and max(thresholds[0], _OBJECTS_PER_COLLECTION))
        try:
            return super().compile_extra(function)
        finally:
            gc.set_threshold(*thresholds)


@cache
def _announce() -> None:
    # A warning, since Python shows nothing less unless logging has been set up.
    logging.getLogger(__name__).warning(
        "Compiling Bagging Lab's code for this processor. It takes some seconds, on first use only."
    )


class _StepLibrary(JITCodeLibrary):
    """Numba would optimise each step and make machine code of it, and again in every caller."""

    # Without machine code, there is no place in which to note the step's Python environment.
    codegen = SimpleNamespace(set_env=lambda name, environment: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _StepCompiler(Compiler):
    def compile_extra(self, function: Kernel) -> Any:
        self.state.library = _StepLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)


class _KernelFormat(CompileResultCacheImpl):
    def reduce(self, result: Any) -> tuple[Any, ...]:
        # Last come the Python environments of the functions that were built in. No kernel reads
        # them, and loading them would import Numba's whole library of array functions.
        return *super().reduce(result)[:-1], ()


class _KernelCache(FunctionCache):
    """Numba's cache on disk, except that a damaged file or a full disk only costs a compilation."""

    _impl_class = _KernelFormat

    def __init__(self, function: Kernel) -> None:
        super().__init__(function)
        # Numba checks only a kernel's own file, though it builds in what it uses from others.
        self._cache_file._source_stamp = _stamp(function.__module__)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first import all that it needs to compile, SciPy's linear algebra included.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:
            # Unpickling a damaged file can raise nearly anything.
            return self._forget()

    def save_overload(self, *arguments: Any) -> None:
        try:
            super().save_overload(*arguments)
        except Exception:
            # The index is written first, and must not point to an older kernel's file.
            self._forget()

    def is_empty(self) -> bool:
        with suppress(Exception):
            return not self._cache_file._load_index()
        return True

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
