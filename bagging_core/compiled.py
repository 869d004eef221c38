"""How this project compiles a loop: cached on disk, without the GIL, and without fastmath."""

from collections.abc import Callable
from typing import Any

from numba import njit

Kernel = Callable[..., Any]

kernel: Callable[[Kernel], Kernel] = njit(cache=True, nogil=True, error_model="numpy")

# For loops that allocate nothing. They skip the reference counting of their array arguments,
# which would cost more than the work itself on small tree nodes.
inner_kernel: Callable[[Kernel], Kernel] = njit(
    cache=True, nogil=True, error_model="numpy", _nrt=False
)
