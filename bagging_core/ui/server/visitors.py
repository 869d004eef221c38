"""Who is here, what a reloaded tab gets back, and releasing all that a visitor had once they leave.

A reload starts a new visit. The tab names the one before by a token, and gets a copy of its state.
Only a visit with more than its link holds, such as a file or an exercise under way, has a token.
"""

import asyncio
import gc
import secrets
import threading
import time
from copy import copy
from dataclasses import is_dataclass
from typing import Any

import streamlit as st

from bagging_core import limits
from bagging_core.ui import assets, settings
from bagging_core.ui.server import internals, memory

SWEEP_SECONDS = 2.0
# Long enough for the tab to have stored the token of the visit that replaces it.
REPLACED_SECONDS = 15.0

_last_seen: dict[internals.Session, float] = {}
_has_run = threading.Event()
_TOKEN, _IS_LOST, _KEY = "visit's token", "earlier visit is lost", "tab"
# These are about one visit's link and widgets.
_NOT_COPIED = {
    *(_TOKEN, _IS_LOST, "drawn controls", "asked downloads"),
    *("settings", "subjects", settings.AREA, settings.OPENING_LINK, settings.SHOWN_LINK),
}
_tab = st.components.v2.component(_KEY, js=assets.read("tab.js"))


def current() -> str:
    """The visitor whose page this thread is running."""
    session = internals.current_session()
    return session.id if session else ""


def note_arrival() -> None:
    if session := internals.current_session():
        _last_seen[session] = time.monotonic()
        _has_run.set()


def is_kept(visitor: str) -> bool:
    """Whether they are here, or have left within the keeping time."""
    return any(session.id == visitor for session in list(_last_seen))


def _note_replaced(session: internals.Session) -> None:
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


def link_to_tab() -> None:
    """Before the page, whose work may take long."""
    data = {
        # Two dashboards may share a host.
        "name": f"bagging-lab/{st.get_option('server.baseUrlPath')}",
        "token": st.session_state.get(_TOKEN),
        "isLost": is_lost(),
    }
    _tab(key=_KEY, data=data, on_earlier_change=lambda: take_over(st.session_state[_KEY].earlier))


def keep_visit() -> None:
    st.session_state.setdefault(_TOKEN, secrets.token_urlsafe())
    st.session_state[_IS_LOST] = False


def is_lost() -> bool:
    """Whether the tab has named a visit that is no longer kept."""
    return st.session_state.get(_IS_LOST, False)


def is_settled() -> bool:
    """Whether it is certain that no earlier visit's state will arrive."""
    return _IS_LOST in st.session_state


def take_over(token: object) -> None:
    state = st.session_state
    if not token or _TOKEN in state:
        return
    for session in list(_last_seen):
        values = session.values()
        if secrets.compare_digest(str(token).encode(), values.get(_TOKEN, "").encode()):
            break
    else:
        state[_IS_LOST] = True
        return
    state.update({key: own_copy(x) for key, x in values.items() if key not in _NOT_COPIED})
    # The address lags behind while a page works. Any other link is one that the visitor chose.
    if values.get(settings.SHOWN_LINK, ()) == state.get(settings.OPENING_LINK):
        state["settings"] = dict(values["settings"])
    else:
        state.pop(settings.ATTEMPT, None)
    state.pop("subjects", None)
    keep_visit()
    _note_replaced(session)


def own_copy(value: Any) -> Any:
    """Whatever a page can change is copied, since a duplicated tab goes on beside the first.

    Files, tables and models never change, and are not copied.
    """
    if type(value) is dict:
        return {key: own_copy(item) for key, item in value.copy().items()}
    if type(value) in (list, tuple, set):
        return type(value)(map(own_copy, value.copy() if isinstance(value, set) else value))
    if is_dataclass(value):
        held = vars(value).copy().items()
        changing = {name: own_copy(x) for name, x in held if type(x) in (dict, list, set)}
        if changing or not value.__dataclass_params__.frozen:  # type: ignore[union-attr]
            value = copy(value)
            vars(value).update(changing)
    return value
