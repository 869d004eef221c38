"""A reload starts a new visit. The tab names the one before, and gets a copy of its state.

Only a visit with more than its link holds, such as a file or an exercise under way, has a token.
"""

import secrets
from copy import copy
from dataclasses import is_dataclass
from typing import Any

import streamlit as st

from bagging_core.ui import assets, settings
from bagging_core.ui.server import visitors

_TOKEN, _IS_LOST, _KEY = "visit's token", "earlier visit is lost", "tab"
# These are about one visit's link and widgets.
_NOT_COPIED = {
    *(_TOKEN, _IS_LOST, "drawn controls"),
    *("settings", "subjects", settings.OPENING_LINK, settings.SHOWN_LINK),
}

_tab = st.components.v2.component(_KEY, js=assets.read("tab.js"))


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
    for session in visitors.known():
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
    visitors.note_replaced(session)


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
