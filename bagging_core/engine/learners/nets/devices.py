"""Where the nets' arrays live: NumPy on the CPU, or PyTorch on a CUDA GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from traceback import clear_frames
from typing import Any

import numpy as np
from array_api_compat import to_device

from bagging_core.arrays import Array
from bagging_core.errors import InputError

# An array of any library that follows the array API standard.
Tensor = Any


@dataclass(frozen=True)
class Device:
    # The module with the standard's functions, and its names for the device and for main memory.
    library: str
    place: Any
    host: Any
    # The activations to work on at once: a CPU wants them in its cache, a GPU wants many.
    cells: int

    @property
    def xp(self) -> Any:
        return import_module(self.library)

    def put(self, array: Array) -> Tensor:
        return self.xp.asarray(array, device=self.place)

    def fetch(self, tensor: Tensor) -> Array:
        if isinstance(tensor, np.ndarray):
            return tensor
        return np.from_dlpack(to_device(tensor, self.host))


DEVICES = {
    "cpu": Device("numpy", "cpu", "cpu", 2**18),
    "cuda": Device("array_api_compat.torch", "cuda", "cpu", 2**26),
}


@contextmanager
def explaining_memory() -> Iterator[None]:
    """PyTorch's allocator, CUDA and cuBLAS each have a RuntimeError of their own for a full GPU."""
    try:
        yield
    except RuntimeError as error:
        if "out of memory" not in str(error) and "ALLOC_FAILED" not in str(error):
            raise
        # The traceback would keep the GPU's memory for as long as the error is shown.
        clear_frames(error.__traceback__)
        raise InputError(
            "The GPU ran out of memory. Free it of other work, use fewer rows or smaller nets, "
            'or choose the device "cpu".'
        ) from error


def available_devices() -> tuple[str, ...]:
    """The values of `device` that work on this machine."""
    return ("cpu", "cuda") if _has_gpu() else ("cpu",)


@cache
def _has_gpu() -> bool:
    return find_spec("torch") is not None and import_module("torch").cuda.is_available()


def find_device(name: str) -> Device:
    if name not in DEVICES:
        raise InputError(f"The device must be one of: {', '.join(DEVICES)}.")
    # The CPU is settled first, because looking for a GPU imports PyTorch.
    if name == "cpu" or name in available_devices():
        return DEVICES[name]
    if find_spec("torch") is None:
        raise InputError(
            "Training on a GPU needs PyTorch with CUDA, in the Python that runs Bagging Lab. "
            'docs/gpu-and-cluster.md says how to install it. Or choose the device "cpu".'
        )
    raise InputError(
        "PyTorch finds no CUDA GPU on this machine, or was built without CUDA, as pip's default "
        'for Windows is. Choose the device "cpu".'
    )
