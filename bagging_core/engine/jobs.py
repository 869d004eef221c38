"""Long computations: batches of work on the available cores, with progress that can cancel."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, nullcontext
from functools import cache, lru_cache, partial
from typing import Any, Generic, TypeVar

import numpy as np
from threadpoolctl import ThreadpoolController

from bagging_core.cluster import current_client, run_on_workers
from bagging_core.errors import InputError

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Called with the share of the work done, on the caller's thread. Raising from it cancels the work.
Progress = Callable[[float], None]

# How often shared work reports while its batches run, and so how soon it can be cancelled.
REPORT_SECONDS = 0.1

_this_thread = threading.local()


def silent(done: float) -> None:
    """The progress callback of a caller that does not watch."""


def part(progress: Progress, start: float, stop: float) -> Progress:
    """The callback for a step that takes the whole job from `start` to `stop`."""
    return lambda done: progress(start + done * (stop - start))


def steps(items: Sequence[Batch], progress: Progress) -> Iterator[tuple[Batch, Progress]]:
    """Each item with the callback for its equal share of the job."""
    for index, item in enumerate(items):
        step = part(progress, index / len(items), (index + 1) / len(items))
        yield item, step
        step(1.0)


def chunks(span: range, size: int) -> list[range]:
    size = max(1, size)
    return [span[start : start + size] for start in range(0, len(span), size)]


def thread_count(n_jobs: int | None) -> int:
    """The threads that `n_jobs` stands for on this machine, whatever joblib's backend is."""
    if n_jobs == 0:
        raise InputError("n_jobs cannot be 0. Use 1 for one core, or -1 for all.")
    if getattr(_this_thread, "is_busy", False):
        # The outer job already has the cores.
        return 1
    n_jobs = n_jobs or _joblib().parallel.get_active_backend()[1] or 1
    return n_jobs if n_jobs > 0 else max(1, _cores() + 1 + n_jobs)


def _joblib() -> Any:
    """Imported late, since predicting a few rows takes less time than that."""
    import joblib

    return joblib


@cache
def _cores() -> int:
    return _joblib().cpu_count()


@contextmanager
def sharing_cores(allowance: Callable[[], int]) -> Iterator[None]:
    """Work on this thread asks, before each batch, how many of its batches may run at once.

    None starts while its progress callback has not returned, so the callback can also pause it.
    """
    before, _this_thread.allowance = getattr(_this_thread, "allowance", None), allowance
    try:
        yield
    finally:
        _this_thread.allowance = before


def run_batches(
    work: Callable[[Batch], Result],
    batches: Sequence[Batch],
    n_jobs: int | None = -1,
    progress: Progress = silent,
    *,
    shares_memory: bool = False,
    holds_gil: bool = False,
) -> list[Result]:
    """`work` on every batch, in order: on threads, or on the backend that joblib has been given.

    Work that writes into shared arrays stays on threads. Work that holds the GIL gains nothing
    from them, and gets only one. A cluster's workers each receive `work` once, with all its data.
    """
    if len(batches) <= 1:
        return _collect(map(work, batches), len(batches), progress)
    backend = _joblib().parallel.get_active_backend(prefer="threads")[0]
    n_threads = thread_count(n_jobs)
    work = partial(_on_one_core, work, _scikit_settings(), np.geterr())
    if current_client.get() and not shares_memory:
        return run_on_workers(current_client.get(), work, batches, progress)
    if not (shares_memory or getattr(backend, "supports_sharedmem", False)):
        if type(backend).__name__ == "DaskDistributedBackend":
            # Where this already runs on a worker, the context frees its slot for the batches.
            with backend.retrieval_context():
                return run_on_workers(backend.client, work, batches, progress)
        if backend.supports_return_generator:
            return _through_joblib(work, batches, n_jobs, progress)
        return _collect(_in_rounds(work, batches, n_jobs), len(batches), progress)
    if n_threads == 1 or holds_gil:
        return _collect(map(work, batches), len(batches), progress)
    # joblib's threads are polled every 10 ms, which is more than a small ensemble takes.
    pool = ThreadPoolExecutor(n_threads)
    try:
        # Held here too, so that one batch's end does not lift the limit under the others.
        with _no_native_threads():
            if allowance := getattr(_this_thread, "allowance", None):
                return _rationed(partial(pool.submit, work), batches, allowance, progress)
            return _collect(pool.map(work, batches), len(batches), progress)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _collect(outcomes: Iterator[Result], count: int, progress: Progress) -> list[Result]:
    results = []
    for outcome in outcomes:
        results.append(outcome)
        progress(len(results) / count)
    return results


def _rationed(
    start: Callable[[Batch], Future[Result]],
    batches: Sequence[Batch],
    allowance: Callable[[], int],
    progress: Progress,
) -> list[Result]:
    started: list[Future[Result]] = []
    running: set[Future[Result]] = set()
    while running or len(started) < len(batches):
        while len(started) < len(batches) and len(running) < allowance():
            started.append(start(batches[len(started)]))
            running.add(started[-1])
        finished, running = wait(running, REPORT_SECONDS, FIRST_COMPLETED)
        for future in finished:
            future.result()
        progress((len(started) - len(running)) / len(batches))
    return [future.result() for future in started]


def _through_joblib(
    work: Callable[[Batch], Result],
    batches: Sequence[Batch],
    n_jobs: int | None,
    progress: Progress,
) -> list[Result]:
    joblib = _joblib()
    outcomes = joblib.Parallel(n_jobs, return_as="generator")(map(joblib.delayed(work), batches))
    try:
        return _collect(outcomes, len(batches), progress)
    except BaseException as error:
        # Told of the error, joblib stops its workers. Merely dropped, it would also warn.
        outcomes.throw(error)
        raise


def _in_rounds(
    work: Callable[[Batch], Result], batches: Sequence[Batch], n_jobs: int | None
) -> Iterator[Result]:
    """For a backend that answers only when all is done: one batch for each worker at a time."""
    joblib = _joblib()
    size = joblib.effective_n_jobs(n_jobs)
    with joblib.Parallel(n_jobs) as parallel:
        for first in range(0, len(batches), size):
            yield from parallel(map(joblib.delayed(work), batches[first : first + size]))


def _scikit_settings() -> Callable[[], Any]:
    """Makes a context with this thread's settings. Until scikit-learn is imported, it has none."""
    if "sklearn" not in sys.modules:
        return nullcontext
    from sklearn import config_context, get_config

    return partial(config_context, **get_config())


def _on_one_core(
    work: Callable[[Batch], Result], settings: Callable[[], Any], errors: Any, batch: Batch
) -> Result:
    """Batches fill the cores, so BLAS, OpenMP and inner jobs must not start threads of their own.

    It also makes their sums, and so the members, the same wherever a batch runs. The caller's
    settings for scikit-learn and NumPy belong to its thread, so they are brought along.
    """
    was_busy, _this_thread.is_busy = getattr(_this_thread, "is_busy", False), True
    try:
        with _no_native_threads(), settings(), np.errstate(**errors):
            return work(batch)
    finally:
        _this_thread.is_busy = was_busy


def _no_native_threads() -> Any:
    # BLAS has one setting for the whole process. Where another thread has already lowered it,
    # it is left alone, or the lowered value would be the one put back.
    libraries = _native_libraries(len(sys.modules))
    threaded = [one.filepath for one in libraries.lib_controllers if one.num_threads != 1]
    return libraries.select(filepath=threaded).limit(limits=1)


@lru_cache(1)
def _native_libraries(n_modules: int) -> ThreadpoolController:
    """Looked for again after any import, which may have brought another BLAS or OpenMP."""
    return ThreadpoolController()


class Deferred(Generic[Result]):
    """Long work that is done when its result is first asked for."""

    def __init__(self, work: Callable[[Progress], Result]) -> None:
        self._work, self._results = work, list[Result]()

    def __call__(self, progress: Progress = silent) -> Result:
        if not self._results:
            self._results.append(self._work(progress))
        return self._results[0]
