"""How visitors' jobs share the cores. A job starts at once, and queues only if it proves heavy."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from bagging_core import limits
from bagging_core.engine.jobs import thread_count

HEAVY_SECONDS = 2.0
# A job that has worked this long lets shorter ones pass: one large table must not stop a class.
LONG_SECONDS = 15.0
# For how long after a visitor's last move a core is left free for their next.
ACTIVE_SECONDS = 30.0


def _clocks() -> tuple[float, float]:
    return time.monotonic(), time.process_time()


@dataclass(eq=False)
class Job:
    visitor: str
    # Seconds that it would have taken so far with the machine to itself.
    worked: float = 0.0
    is_waiting: bool = False
    # No page waits for it just now, so it holds up no other job.
    is_paused: bool = False
    clocks: tuple[float, float] = field(default_factory=_clocks)

    @property
    def is_heavy(self) -> bool:
        return self.worked > HEAVY_SECONDS


class JobQueue:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        # In order of arrival.
        self.jobs: list[Job] = []
        self._last_moves: dict[str, float] = {}

    def note_move(self, visitor: str) -> None:
        with self._lock:
            self._last_moves = {**self._active(), visitor: time.monotonic()}

    @contextmanager
    def job(self, visitor: str) -> Iterator[Job]:
        job = Job(visitor)
        with self._lock:
            self.jobs.append(job)
        try:
            yield job
        finally:
            with self._lock:
                self.jobs.remove(job)

    def place(self, job: Job) -> int:
        """The job's place in the queue, from 1, or 0 if it may work. It asks again and again."""
        with self._lock:
            before, job.clocks = job.clocks, _clocks()
            if not job.is_waiting:
                spent = min(now - then for now, then in zip(job.clocks, before, strict=True))
                job.worked += spent / sum(not other.is_waiting for other in self.jobs)
            if job.is_paused or not job.is_heavy:
                job.is_waiting = job.is_paused
                return 0
            heavy = [other for other in self.jobs if other.is_heavy and not other.is_paused]
            heavy.sort(key=lambda other: other.worked > LONG_SECONDS)
            place = max(0, heavy.index(job) + 1 - limits.HEAVY_JOBS.value)
            job.is_waiting = place > 0
            return place

    def threads(self, job: Job) -> int:
        """Every core, unless the job is heavy and other visitors need some."""
        cores = thread_count(-1)
        if not job.is_heavy:
            return cores
        with self._lock:
            spare = bool(self._active().keys() - {job.visitor})
            working = sum(other.is_heavy and not other.is_waiting for other in self.jobs)
        return max(1, (cores - spare) // max(1, working))

    def _active(self) -> dict[str, float]:
        since = time.monotonic() - ACTIVE_SECONDS
        return {visitor: moved for visitor, moved in self._last_moves.items() if moved > since}


JOB_QUEUE = JobQueue()
