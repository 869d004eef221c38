"""Who is here, and releasing all that a visitor had once they have left."""

import asyncio
import gc
import threading
import time

from bagging_core import limits
from bagging_core.ui.server import internals, memory

SWEEP_SECONDS = 2.0
# Long enough for the tab to have stored the token of the visit that replaces it.
REPLACED_SECONDS = 15.0

_last_seen: dict[internals.Session, float] = {}
_has_run = threading.Event()


def current() -> str:
    """The visitor whose page this thread is running."""
    session = internals.current_session()
    return session.id if session else ""


def note_arrival() -> None:
    if session := internals.current_session():
        _last_seen[session] = time.monotonic()
        _has_run.set()


def known() -> list[internals.Session]:
    """Those who are here, and those who have left within the keeping time."""
    return list(_last_seen)


def note_replaced(session: internals.Session) -> None:
    """A reload has taken over what it held, so it need not wait out the keeping time."""
    if not session.is_connected() and session in _last_seen:
        soon = time.monotonic() + REPLACED_SECONDS - limits.KEEP_SECONDS.value
        _last_seen[session] = min(_last_seen.get(session, soon), soon)


async def release_absent() -> None:
    """Runs as long as the server. Streamlit alone keeps a session until some later one ends."""
    has_closed = False
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        # A sweep later, when whatever was still running for those visitors has stopped.
        if has_closed:
            internals.drop_unused_downloads()
            memory.hand_back()
        elif _has_run.is_set():
            _has_run.clear()
            gc.collect()
        has_closed, now = False, time.monotonic()
        for session, seen in _last_seen.copy().items():
            if session.is_connected():
                _last_seen[session] = now
            elif now - seen > limits.KEEP_SECONDS.value:
                session.close()
                del _last_seen[session]
                has_closed = True
