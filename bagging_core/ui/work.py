"""Running computations for a page: once for the same inputs, with progress, and cancellably.

Arguments are hashable, or have a `key` that stands for their content, as a Dataset has.
"""

import time
from collections.abc import Callable, Hashable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from bagging_core.ui import text
from bagging_core.ui.memory import visitor_memory

Result = TypeVar("Result")

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.2


@dataclass
class _Run:
    slot: DeltaGenerator
    postponed: list[Callable[[], object]] = field(default_factory=list)
    n_bars: int = 0


_run: ContextVar[_Run] = ContextVar("run")


def remember(function: Callable[..., Result], *args: Any) -> Result:
    """The result of a quick function."""
    return _once(_key(function, args), lambda: function(*args))


def compute(label: str, function: Callable[..., Result], *args: Any) -> Result:
    """The result of a function that takes `progress`. A moved control or Cancel stops it."""
    key = _key(function, args)
    if key not in visitor_memory() and st.session_state.get("cancelled") == key:
        text.note(f"{label}: cancelled.")
        st.button("Start again", on_click=st.session_state.pop, args=("cancelled", None))
        st.stop()

    def watched() -> Result:
        bar = _Bar(label, key)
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
    if key in visitor_memory():
        return visitor_memory().recall(key)
    _run.get().postponed.append(lambda: compute(label, function, *args))
    return None


def begin_run(progress_slot: DeltaGenerator) -> None:
    _run.set(_Run(progress_slot))


def finish_run() -> None:
    postponed = _run.get().postponed
    for job in postponed:
        job()
    if postponed:
        st.rerun()


def _key(function: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
    # By repr, because a bag size of 1 row equals one of 1.0 (all rows) in any other comparison.
    inputs = tuple(getattr(arg, "key", arg) for arg in args)
    return function.__module__, function.__qualname__, inputs, repr(inputs)


def _once(key: Hashable, make: Callable[[], Result]) -> Result:
    memory = visitor_memory()
    if key not in memory:
        memory.keep(key, make())
    return memory.recall(key)


class _Bar:
    """A progress callback that stays out of sight for work that is soon over."""

    def __init__(self, label: str, key: Hashable) -> None:
        self._label, self._key = label, key
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: DeltaGenerator | None = None

    def __call__(self, done: float) -> None:
        # Reading the state is where Streamlit ends a run that a newer one has replaced.
        st.session_state.get("cancelled")
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + REDRAW_SECONDS
        self._bar = self._bar or self._open()
        self._bar.progress(min(max(done, 0.0), 1.0), f"{self._label}…")

    def close(self) -> None:
        if self._bar is not None:
            _run.get().slot.empty()

    def _open(self) -> DeltaGenerator:
        run = _run.get()
        run.n_bars += 1
        box = run.slot.container(
            key=f"progress-{run.n_bars}", border=True, horizontal=True, vertical_alignment="center"
        )
        bar = box.empty()
        cancel = {"cancelled": self._key}
        box.button(
            "Cancel", key=f"cancel-{run.n_bars}", on_click=st.session_state.update, args=(cancel,)
        )
        return bar
