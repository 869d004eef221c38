"""Running computations for a page: once for the same inputs, with progress, and cancellably.

Arguments are hashable, or have a `key` that stands for their content, as a Dataset has.
"""

import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from bagging_core.jobs import sharing_cores
from bagging_core.ui import text
from bagging_core.ui.server import visitors
from bagging_core.ui.server.cache import visitor_cache
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.ui.server.queue import JOB_QUEUE, Job

Result = TypeVar("Result")

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.2
QUEUE_SECONDS = 0.05

_MISSING: Any = object()


@dataclass
class _Run:
    slot: DeltaGenerator
    # Every result that the page has used. The run holds them itself, and hands them on when it
    # asks for another run, so that a page comes to an end however little memory keeps.
    results: dict[Hashable, Any]
    postponed: list[Callable[[], object]] = field(default_factory=list)
    is_handed_on: bool = False
    # The label of postponed work that the visitor has cancelled.
    stopped: str = ""
    n_bars: int = 0


# A widget's callback comes before any run.
_run: ContextVar[_Run] = ContextVar("run")


def remember(function: Callable[..., Result], *args: Any) -> Result:
    """The result of a quick function."""
    return _once(_key(function, args), lambda: function(*args))


def compute(label: str, function: Callable[..., Result], *args: Any) -> Result:
    """The result of a function that takes `progress`. A moved control or Cancel stops it."""
    key = _key(function, args)

    def watched() -> Result:
        if st.session_state.get("cancelled") == key:
            _show_stopped(label)
            st.stop()
        with (
            JOB_QUEUE.job(visitors.current()) as job,
            sharing_cores(lambda: JOB_QUEUE.threads(job)),
        ):
            bar = _Bar(label, key, job)
            try:
                return function(*args, progress=bar)
            finally:
                bar.close()

    return _once(key, watched)


def when_ready(label: str, function: Callable[..., Result], *args: Any) -> Result | None:
    """Like `compute`, but None at first, so that the page can show a rough picture.

    The work is done once the page is drawn, and then the page runs again.
    """
    key = _key(function, args)
    result = _recall(key)
    if result is not _MISSING:
        return result
    if st.session_state.get("cancelled") == key:
        _run.get().stopped = label
    else:
        _run.get().postponed.append(lambda: compute(label, function, *args))
    return None


def is_stopped() -> bool:
    """Whether the visitor has cancelled what `when_ready` was asked for, so nothing follows."""
    return bool(_run.get().stopped)


def outlook(coming: str) -> str:
    """The sentence that ends a rough result: what is `coming`, unless that was cancelled."""
    return "Stopped there." if is_stopped() else coming


def begin_run(progress_slot: DeltaGenerator) -> None:
    before = _run.get(None)
    _run.set(_Run(progress_slot, before.results if before and before.is_handed_on else {}))
    visitors.note_arrival()
    JOB_QUEUE.note_move(visitors.current())


def finish_run() -> None:
    run = _run.get()
    if run.stopped:
        _show_stopped(run.stopped)
        run.postponed.clear()
    for job in run.postponed:
        job()
    visitor_cache().show(run.results)
    if run.postponed:
        run.is_handed_on = True
        st.rerun()


def _key(function: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
    # By repr, because a bag size of 1 row equals one of 1.0 (all rows) in any other comparison.
    inputs = tuple(getattr(arg, "key", arg) for arg in args)
    return function.__module__, function.__qualname__, inputs, repr(inputs)


def _show_stopped(label: str) -> None:
    """Where the Cancel button was, so that it is in view."""
    with _open_box():
        text.note(f"Stopped {label[0].lower()}{label[1:]}.")
        st.button("Start again", on_click=st.session_state.pop, args=("cancelled", None))


def _open_box() -> DeltaGenerator:
    run = _run.get()
    run.n_bars += 1
    return run.slot.container(
        key=f"progress-{run.n_bars}", border=True, horizontal=True, vertical_alignment="center"
    )


def _in_hand() -> dict[Hashable, Any]:
    run = _run.get(None)
    return run.results if run else {}


def _recall(key: Hashable) -> Any:
    results = _in_hand()
    result = visitor_cache().recall(key, results.get(key, _MISSING))
    if result is not _MISSING:
        results[key] = result
    return result


def _once(key: Hashable, make: Callable[[], Result]) -> Result:
    # Fetched first: a run that has been replaced can still keep its result, but not read the state.
    memory, result = visitor_cache(), _recall(key)
    if result is _MISSING:
        result = _in_hand()[key] = make()
        memory.keep(key, result, _in_hand())
    return result


class _Bar:
    """A progress callback that stays out of sight for work that is soon over, and waits in line."""

    def __init__(self, label: str, key: Hashable, job: Job) -> None:
        self._label, self._key, self._job = label, key, job
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: DeltaGenerator | None = None

    def __call__(self, done: float) -> None:
        while done < 1 and (place := JOB_QUEUE.place(self._job)):
            self._show(done, f"{self._label}: waiting for its turn, number {place} in the queue")
            time.sleep(QUEUE_SECONDS)
        self._show(done, f"{self._label}…")

    def close(self) -> None:
        if self._bar is not None:
            _run.get().slot.empty()

    def _show(self, done: float, status: str) -> None:
        # Reading the state is where Streamlit ends a run that is replaced, or whose visitor left.
        st.session_state.get("cancelled")
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + REDRAW_SECONDS
        self._bar = self._bar or self._open()
        self._bar.progress(min(max(done, 0.0), 1.0), status)

    def _open(self) -> DeltaGenerator:
        box = _open_box()
        bar = box.empty()
        key, cancel = f"cancel-{_run.get().n_bars}", {"cancelled": self._key}
        box.button("Cancel", key=key, on_click=st.session_state.update, args=(cancel,))
        return bar
