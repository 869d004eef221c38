"""Work under way. Each piece runs once, on a thread of its own, however many pages wait for it.

That thread belongs to no visitor: it cannot reach their state, and their page's end does not end
it. Work that nobody waits for pauses, in case a page asks again, and is then given up.
"""

import threading
import time
from collections.abc import Callable, Collection, Hashable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bagging_core import limits
from bagging_core.engine.jobs import Progress, sharing_cores, thread_count
from bagging_core.ui.server.cache import MISSING, ResultCache
from bagging_core.ui.server.memory import BUDGET, Claim

HEAVY_SECONDS = 2.0
# A job that has worked this long lets shorter ones pass: one large table must not stop a class.
LONG_SECONDS = 15.0
# For how long after a visitor's last move a core is left free for their next.
ACTIVE_SECONDS = 30.0
POLL_SECONDS = 0.05
# Work pauses for as long as it has run, up to this: enough for a reload.
PAUSE_SECONDS = 10.0
_lock = threading.Lock()
_under_way: dict[tuple[ResultCache, Hashable], "Computation"] = {}
# On a computation's thread, the cache that its result is for.
current_cache: ContextVar[ResultCache | None] = ContextVar("current cache", default=None)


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
    """How jobs share the cores. A job starts at once, and queues only if it proves heavy."""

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


class Request(NamedTuple):
    label: str
    make: Callable[[Progress], Any]
    # The memory that it is expected to need at its peak.
    nbytes: int
    visitor: str
    # The other results on the page that asks.
    in_use: Collection[Hashable]


class _GivenUp(BaseException):
    """Passes the handlers for ordinary errors."""


class Computation:
    def __init__(self, cache: ResultCache, key: Hashable) -> None:
        self.outcome: Future[Any] = Future()
        self.done = 0.0
        # While it waits: its place from 1, in the queue for memory or in that for the cores.
        self.memory_place = self.place = 0
        self._cache, self._key = cache, key
        self._n_watchers = 0
        self._started = self._paused_until = self._checked = time.monotonic()

    def _run(self, request: Request) -> None:
        current_cache.set(self._cache)
        try:
            result = self._compute(request)
        except BaseException as error:
            self._leave()
            if not isinstance(error, _GivenUp):
                self.outcome.set_exception(error)
        else:
            self._leave()
            self.outcome.set_result(result)

    def _compute(self, request: Request) -> Any:
        with BUDGET.claim(request.label, request.nbytes) as claim:
            while place := BUDGET.place(claim):
                self.memory_place = place
                self._is_watched()
                time.sleep(POLL_SECONDS)
            self.memory_place, start = 0, time.monotonic()
            with (
                JOB_QUEUE.job(request.visitor) as job,
                sharing_cores(lambda: JOB_QUEUE.threads(job)),
            ):
                result = request.make(lambda done: self._report(done, job, claim))
            seconds = time.monotonic() - start
            claim.left_bytes = self._cache.keep(self._key, result, request.in_use, seconds)
        return result

    def _report(self, done: float, job: Job, claim: Claim) -> None:
        self.done = done
        while done < 1:
            job.is_paused = not self._is_watched()
            self.place = JOB_QUEUE.place(job)
            if time.monotonic() > self._checked + POLL_SECONDS:
                self._checked = time.monotonic()
                BUDGET.check(claim)
            if not (job.is_paused or self.place):
                return
            time.sleep(POLL_SECONDS)

    def _is_watched(self) -> bool:
        """Gives the work up once its pause is over, or when other work waits for memory."""
        with _lock:
            if self._n_watchers:
                return True
            is_needed = not self.memory_place and any(x.memory_place for x in _under_way.values())
            if time.monotonic() < self._paused_until and not is_needed:
                return False
            del _under_way[self._cache, self._key]
            raise _GivenUp

    def _leave(self) -> None:
        with _lock:
            if _under_way.get((self._cache, self._key)) is self:
                del _under_way[self._cache, self._key]


@contextmanager
def watching(cache: ResultCache, key: Hashable, request: Request) -> Iterator[Computation]:
    """The work for `key`, which is started unless it is under way or has just ended."""
    with _lock:
        if (computation := _under_way.get((cache, key))) is None:
            computation = Computation(cache, key)
            if (result := cache.recall(key, MISSING)) is not MISSING:
                computation.outcome.set_result(result)
            else:
                threading.Thread(target=computation._run, args=(request,), daemon=True).start()
                _under_way[cache, key] = computation
        computation._n_watchers += 1
    try:
        yield computation
    finally:
        with _lock:
            now = time.monotonic()
            computation._n_watchers -= 1
            computation._paused_until = now + min(now - computation._started, PAUSE_SECONDS)


def is_under_way(cache: ResultCache, key: Hashable) -> bool:
    return (cache, key) in _under_way


def cancel(key: Hashable) -> None:
    """Ends the pause. Work that others wait for goes on."""
    with _lock:
        for (_, own), computation in _under_way.items():
            if own == key:
                computation._paused_until = 0.0
