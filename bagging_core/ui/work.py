"""Running computations for a page: once for the same inputs, with progress, and cancellably.

Arguments are hashable, or have a `key` that stands for their content, as a Dataset has. A result
may be handed to every visitor, so nothing may change it. `nbytes` is the memory that the work adds
at its peak. Work that stays within a few megabytes on any table need not state it.
"""

import secrets
import time
from collections.abc import Callable, Hashable
from concurrent.futures import wait
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, TypeVar

import streamlit as st

from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.ui import assets, text
from bagging_core.ui.server import computations, visitors
from bagging_core.ui.server.cache import MB, MISSING, SHARED, is_built_in, visitor_cache
from bagging_core.ui.server.computations import JOB_QUEUE, Computation, Request
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.ui.server.memory import NoRoom

Result = TypeVar("Result")

QUIET_SECONDS = 0.5
REDRAW_SECONDS = 0.2
# How soon a page that waits for work gives way to the visitor's next move.
YIELD_SECONDS = 0.03

# What any work may need.
LEAST_BYTES = 4 * MB

_STOP = "stopped work"

_download_starter = st.components.v2.component("download", js=assets.read("download.js"))


class PageEnded(Exception):
    """The page has said why it ends here. The frame around it is still drawn."""


class Cancelled(PageEnded):
    pass


class _Stop(NamedTuple):
    key: Hashable
    sentence: str


@dataclass(frozen=True, eq=False)
class LazyFile:
    """A file that is written only when the visitor asks for it."""

    name: str
    # It stands for the content.
    key: Hashable
    write: Callable[[Progress], bytes]
    # The memory that writing it needs.
    nbytes: int


@dataclass
class _Run:
    slot: DeltaGenerator | None
    # Every result that the page has used. The run holds them itself, and hands them on when it
    # asks for another run, so that a page comes to an end however little memory keeps.
    results: dict[Hashable, Any] = field(default_factory=dict)
    postponed: list["_Call"] = field(default_factory=list)
    is_handed_on: bool = False
    # Whether it has touched anything of the visitor's own.
    is_private: bool = False
    has_computed: bool = False
    stop: _Stop | None = None
    n_bars: int = 0


_run: ContextVar[_Run] = ContextVar("run")


def remember(function: Callable[..., Result], *args: Any, nbytes: int = 0) -> Result:
    """The result of a quick function."""
    return _Call("Drawing the page", function, args, nbytes, has_progress=False).result()


def compute(label: str, function: Callable[..., Result], *args: Any, nbytes: int = 0) -> Result:
    """The result of a function that takes `progress`. A moved control or Cancel stops it."""
    return _Call(label, function, args, nbytes).result()


def when_ready(
    label: str, function: Callable[..., Result], *args: Any, nbytes: int = 0
) -> Result | None:
    """Like `compute`, but None at first, so that the page can show a rough picture.

    The work is done once the page is drawn, and then the page runs again.
    """
    call = _Call(label, function, args, nbytes)
    if (result := call.recall()) is not MISSING:
        return result
    if not call.is_stopped():
        _current().postponed.append(call)
    return None


def download(label: str, file: LazyFile, **options: Any) -> None:
    """A button that writes the file as any other work is done, and then starts its download.

    Streamlit's own deferred downloads have no progress, Cancel, error message or claim on memory,
    and it drops their files as unused.
    """
    asked = st.session_state.setdefault("asked downloads", {})
    key, token = asked.get(label, (None, None))
    if key == file.key:
        try:
            content = compute("Writing the file", _write, file, nbytes=file.nbytes)
        except Cancelled:
            forget_stop()
        except InputError as error:
            text.problem(str(error))
        else:
            with st.container(width="content", gap=None):
                text.download(label, content, file.name, key=f"download-{token}", **options)
                _download_starter(key=f"start-{token}", data=token)
            return
    asked.pop(label, None)
    request = {label: (file.key, secrets.token_hex(8))}
    st.button(label, on_click=asked.update, args=(request,), icon=text.DOWNLOAD_ICON, **options)


def _write(file: LazyFile, progress: Progress) -> bytes:
    return file.write(progress)


def step(function: Callable[..., Result], *args: Any, **unkeyed: Any) -> Result:
    """Within a computation: a part of it that is worth keeping, where its result is kept."""
    key, cache = _key(function, args), computations.current_cache.get()
    if cache is None:
        return function(*args, **unkeyed)
    if (result := cache.recall(key, MISSING)) is MISSING:
        cache.keep(key, result := function(*args, **unkeyed))
    return result


def keep_private() -> None:
    """The page has reached something of the visitor's own. Nothing that follows is shared.

    Tables and models are told apart by themselves, but a number or a name could be anyone's.
    """
    _current().is_private = True


def is_stopped() -> bool:
    """Whether the visitor has cancelled what `when_ready` was asked for, so nothing follows."""
    return _current().stop is not None


def outlook(coming: str) -> str:
    """The sentence that ends a rough result: what is `coming`, unless that was cancelled."""
    return "Stopped there." if is_stopped() else coming


def forget_stop() -> None:
    """What was cancelled starts again when it is next asked for."""
    st.session_state.pop(_STOP, None)
    _current().stop = None


def begin_run(progress_slot: DeltaGenerator) -> None:
    before = _current()
    _run.set(_Run(progress_slot, before.results if before.is_handed_on else {}))
    visitors.note_arrival()
    JOB_QUEUE.note_move(visitors.current())


def finish_run() -> None:
    run, own = _current(), visitor_cache()
    if run.stop:
        # Where the Cancel button was, so that it is in view.
        with _open_box():
            text.note(run.stop.sentence)
            st.button("Start again", on_click=forget_stop)
        run.postponed.clear()
    for call in run.postponed:
        try:
            call.result()
        except NoRoom as refusal:
            st.session_state[_STOP] = _Stop(call.key, str(refusal))
            break
    for cache in (own, SHARED) if run.has_computed else ():
        cache.weigh_again(run.results)
    own.show(run.results)
    if run.postponed:
        run.is_handed_on = True
        st.rerun()


def _current() -> _Run:
    # A widget's callback comes before any run.
    return _run.get(None) or _Run(None, is_private=True)


def _key(function: Callable[..., Any], args: tuple[Any, ...]) -> Hashable:
    # By repr, because a bag size of 1 row equals one of 1.0 (all rows) in any other comparison.
    inputs = tuple(getattr(arg, "key", arg) for arg in args)
    # In a frozen set, which works out its hash only once.
    return frozenset([(function.__module__, function.__qualname__, inputs, repr(inputs))])


class _Call:
    def __init__(
        self,
        label: str,
        function: Callable[..., Any],
        args: tuple[Any, ...],
        nbytes: int,
        has_progress: bool = True,
    ) -> None:
        self.label, self.key = label, _key(function, args)
        self._function, self._args, self._has_progress = function, args, has_progress
        self._nbytes = LEAST_BYTES + nbytes
        self._is_built_in = is_built_in((function, args))
        if not self._is_built_in:
            keep_private()
        self._may_share = not _current().is_private

    def recall(self) -> Any:
        results = _current().results
        result = SHARED.recall(self.key, MISSING) if self._is_built_in else MISSING
        if result is MISSING:
            result = visitor_cache().recall(self.key, results.get(self.key, MISSING))
        if result is not MISSING:
            results[self.key] = result
        return result

    def result(self) -> Any:
        if computations.current_cache.get():
            unkeyed = {"progress": silent} if self._has_progress else {}
            return step(self._function, *self._args, **unkeyed)
        if (result := self.recall()) is MISSING:
            if self.is_stopped():
                raise Cancelled
            result = _current().results[self.key] = self._await()
        return result

    def is_stopped(self) -> bool:
        stop = st.session_state.get(_STOP)
        if stop is None or stop.key != self.key:
            return False
        _current().stop = stop
        return True

    def _await(self) -> Any:
        run = _current()
        run.has_computed = True
        is_started = self._is_built_in and computations.is_under_way(SHARED, self.key)
        cache = SHARED if self._may_share or is_started else visitor_cache()
        request = Request(
            self.label, self._make, self._nbytes, visitors.current(), list(run.results)
        )
        bar = _Bar(self.label, self.key)
        with computations.watching(cache, self.key, request) as computation:
            while not wait([computation.outcome], YIELD_SECONDS).done:
                # Reading the state is where Streamlit ends a run that is replaced or left.
                st.session_state.get(_STOP)
                if run.slot and (self._has_progress or computation.memory_place):
                    bar.show(computation)
        bar.close()
        return computation.outcome.result()

    def _make(self, progress: Progress) -> Any:
        function = partial(self._function, *self._args)
        return function(progress=progress) if self._has_progress else function()


def _open_box() -> DeltaGenerator:
    run = _current()
    run.n_bars += 1
    assert run.slot
    return run.slot.container(
        key=f"progress-{run.n_bars}", border=True, horizontal=True, vertical_alignment="center"
    )


def _cancel(stop: _Stop) -> None:
    st.session_state[_STOP] = stop
    computations.cancel(stop.key)


class _Bar:
    """Progress and Cancel. It stays out of sight for work that is soon over."""

    def __init__(self, label: str, key: Hashable) -> None:
        self._label, self._key = label, key
        self._due = time.monotonic() + QUIET_SECONDS
        self._bar: DeltaGenerator | None = None

    def show(self, computation: Computation) -> None:
        if time.monotonic() < self._due:
            return
        self._due = time.monotonic() + REDRAW_SECONDS
        status = f"{self._label}…"
        if place := computation.memory_place or computation.place:
            awaited = "memory" if computation.memory_place else "its turn"
            status = f"{self._label}: waiting for {awaited}, number {place} in the queue"
        self._bar = self._bar or self._open()
        self._bar.progress(min(max(computation.done, 0.0), 1.0), status)

    def close(self) -> None:
        if self._bar is not None and (slot := _current().slot):
            slot.empty()

    def _open(self) -> DeltaGenerator:
        box = _open_box()
        bar = box.empty()
        stop = _Stop(self._key, f"Stopped {self._label[0].lower()}{self._label[1:]}.")
        box.button("Cancel", key=f"cancel-{_current().n_bars}", on_click=_cancel, args=(stop,))
        return bar
