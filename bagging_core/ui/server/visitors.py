"""Who is here, and releasing all that a visitor had once they have left."""

import asyncio
import gc
import time

import pyarrow as pa
from streamlit import runtime
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState

from bagging_core import limits

SWEEP_SECONDS = 2.0

_last_seen: dict[str, tuple[float, SessionState]] = {}


def current() -> str:
    """The visitor whose page this thread is running."""
    context = get_script_run_ctx()
    return context.session_id if context else ""


def note_arrival() -> None:
    if context := get_script_run_ctx():
        _last_seen[context.session_id] = time.monotonic(), context.session_state._state


async def release_absent() -> None:
    """Runs as long as the server. Streamlit alone keeps a session until some later one ends."""
    server, has_closed = runtime.get_instance(), False
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        # A sweep later, when whatever was still running for those visitors has stopped.
        if has_closed:
            # Streamlit drops a download only when it finds it unused for the second time.
            server.media_file_mgr.remove_orphaned_files()
            collect_garbage()
        has_closed, now = False, time.monotonic()
        for visitor, (seen, state) in _last_seen.copy().items():
            if server.is_active_session(visitor):
                _last_seen[visitor] = now, state
            elif now - seen > limits.KEEP_SECONDS.value:
                server.close_session(visitor)
                # Streamlit's own loop holds on to the session that it served last, and `clear`
                # would leave the widgets' callbacks, which hold files.
                SessionState.__init__(state)
                del _last_seen[visitor]
                has_closed = True


def collect_garbage() -> None:
    """Free everything unreachable, and hand its memory back to the system."""
    gc.unfreeze()
    gc.collect()
    # Streamlit collects garbage after every run. This keeps the libraries out of that search.
    gc.freeze()
    for pool in (pa.default_memory_pool(), pa.system_memory_pool()):
        pool.release_unused()
