"""Long computations: batches of work on the available cores, with progress that can cancel."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

Batch = TypeVar("Batch")
Result = TypeVar("Result")

# Called with the share of the work done, on the caller's thread. Raising from it cancels the work.
Progress = Callable[[float], None]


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
    return int(effective_n_jobs(n_jobs))


def run_batches(
    work: Callable[[Batch], Result],
    batches: Sequence[Batch],
    n_jobs: int | None = -1,
    progress: Progress = silent,
    *,
    shares_memory: bool = False,
) -> list[Result]:
    """`work` on every batch, in order. Work that writes into shared arrays stays on threads."""
    outcomes: Iterator[Result]
    if len(batches) == 1 or thread_count(n_jobs) == 1:
        # Starting joblib costs more than a small ensemble does.
        outcomes = map(work, batches)
    else:
        outcomes = Parallel(
            n_jobs=thread_count(n_jobs),
            prefer="threads",
            require="sharedmem" if shares_memory else None,
            return_as="generator",
        )(delayed(work)(batch) for batch in batches)
    results = []
    for outcome in outcomes:
        results.append(outcome)
        progress(len(results) / len(batches))
    return results
