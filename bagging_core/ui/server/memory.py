"""The server's one memory budget. Work claims what it is expected to need before it starts.

What is already there is measured, not added up, so uploads, results and downloads all count.
"""

import contextlib
import ctypes
import gc
import platform
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PurePosixPath

import psutil
import pyarrow as pa

from bagging_core import limits
from bagging_core.errors import InputError
from bagging_core.ui.server.cache import MB, drop_spare

# Large work may fill this share of the limit. The rest lets the lessons go on beside it.
LARGE_BYTES, LARGE_SHARE, SMALL_SHARE = 32 * MB, 0.88, 0.94
# From here on, the largest work has outgrown its claim and is stopped.
FULL_SHARE = 0.96
TIDY_SECONDS = 1.0
# mallopt's numbers for its trim and mmap thresholds, and their bytes.
_GLIBC_THRESHOLDS = {-1: 16 * MB, -3: 8 * MB}


class NoRoom(InputError):
    """Work that the server has too little memory for, now or ever."""


@dataclass(eq=False)
class Claim:
    # It starts a sentence: "Reading the file".
    label: str
    nbytes: int
    # What the work leaves in memory when it ends.
    left_bytes: int = 0

    @property
    def is_large(self) -> bool:
        return self.nbytes >= LARGE_BYTES


class Budget:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.granted: list[Claim] = []
        self.waiting: list[Claim] = []
        # What the server holds apart from large work under way.
        self._resting = 0
        self._tidied = -TIDY_SECONDS

    @contextlib.contextmanager
    def claim(self, label: str, nbytes: int) -> Iterator[Claim]:
        """A place in the queue. The work starts once `place` gives 0."""
        claim = Claim(label, nbytes)
        with self._lock:
            self.waiting.append(claim)
        try:
            yield claim
        finally:
            if claim.is_large:
                # Only the thread that has used Arrow's allocator can empty its share of it.
                pa.default_memory_pool().release_unused()
            with self._lock:
                (self.granted if claim in self.granted else self.waiting).remove(claim)
                self._resting += claim.left_bytes

    def place(self, claim: Claim) -> int:
        """From 1 in the queue, or 0 once granted. Raises `NoRoom` where waiting would not help."""
        with self._lock:
            if claim.nbytes > _ceiling(claim):
                raise self._refusal(claim)
            ahead = self.waiting[: self.waiting.index(claim)] if claim.is_large else []
            if n_ahead := sum(other.is_large for other in ahead):
                return n_ahead + 1
            if self._lacking(claim) > 0 and not self._make_room(claim):
                return 1
            self.waiting.remove(claim)
            self.granted.append(claim)
            return 0

    def check(self, claim: Claim) -> None:
        """For work under way, in case that its claim was too small."""
        full = FULL_SHARE * limit()
        if resident() < full or claim.nbytes < max(other.nbytes for other in self.granted[:]):
            return
        drop_spare(int(resident() - full))
        hand_back()
        if resident() >= full:
            raise NoRoom(
                f"{claim.label} was stopped, because it was about to fill the server's "
                f"{_size(limit())} of memory ({limits.MEMORY_MB.variable}). {_ADVICE}"
            )

    def _lacking(self, claim: Claim) -> int:
        now = resident()
        is_busy = any(other.is_large for other in self.granted)
        self._resting = min(self._resting, now) if is_busy else now
        promised = self._resting + sum(other.nbytes for other in self.granted)
        return max(now, promised) + claim.nbytes - _ceiling(claim)

    def _make_room(self, claim: Claim) -> bool:
        # Not on every ask, since it holds up the whole server for a moment.
        if time.monotonic() - self._tidied < TIDY_SECONDS:
            return False
        hand_back()
        while (lacking := self._lacking(claim)) > 0 and (dropped := drop_spare(lacking)):
            self._resting -= dropped
            hand_back()
        if lacking <= 0:
            return True
        self._tidied = time.monotonic()
        if any(other.is_large for other in self.granted):
            return False
        if lacking > 2 * sum(other.nbytes for other in self.granted):
            raise self._refusal(claim)
        return False

    def _refusal(self, claim: Claim) -> NoRoom:
        return NoRoom(
            f"{claim.label} needs about {_size(claim.nbytes)} of memory, and the server can spare "
            f"{_size(max(0, _ceiling(claim) - resident()))} of its {_size(limit())} "
            f"({limits.MEMORY_MB.variable}). {_ADVICE}"
        )


BUDGET = Budget()
_ADVICE = "Fewer rows, columns or members need less, and other visitors' files go when they leave."


def limit() -> int:
    return limits.MEMORY_MB.value * MB or _machine_limit()


def resident() -> int:
    """Less the libraries' own pages, which the system drops before it runs out of memory."""
    used = psutil.Process().memory_info()
    return used.rss - getattr(used, "shared", 0)


def hand_back() -> None:
    """Give the system what Python, Arrow and the C library hold without using it."""
    gc.unfreeze()
    gc.collect()
    # This keeps the libraries out of the sweep's own, frequent searches.
    gc.freeze()
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()


def return_large_blocks_at_once() -> None:
    """Left alone, glibc keeps freed blocks of up to 32 MB for each thread, which count as used."""
    if platform.libc_ver()[0] == "glibc":
        for parameter, nbytes in _GLIBC_THRESHOLDS.items():
            ctypes.CDLL(None).mallopt(parameter, nbytes)


def container_limit(root: Path = Path("/")) -> int | None:
    """The lowest limit of this process's control group and those above it, in either version."""
    found = []
    for line in _text(root / "proc/self/cgroup").splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "memory" not in controllers.split(","):
            continue
        name = "memory.limit_in_bytes" if controllers else "memory.max"
        # A container often has its own group mounted as the topmost.
        for folder in (PurePosixPath(group), *PurePosixPath(group).parents):
            found.append(_text(root / f"sys/fs/cgroup/{controllers}{folder}" / name))
    return min((int(text) for text in found if text.isdecimal()), default=None)


@cache
def _machine_limit() -> int:
    installed = psutil.virtual_memory().total
    return min(container_limit() or installed, installed)


def _text(path: Path) -> str:
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _ceiling(claim: Claim) -> int:
    return int(limit() * (LARGE_SHARE if claim.is_large else SMALL_SHARE))


def _size(nbytes: int) -> str:
    return f"{nbytes / MB:,.0f} MB"
