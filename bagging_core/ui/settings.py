"""A visitor's choices, as the text that stands in the link. They outlive widgets and pages."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from bagging_core.ui import assets

_link = st.components.v2.component("link", js=assets.read("link.js"))

# The settings that the visit began with, and those that stand in the browser's address now.
OPENING_LINK, SHOWN_LINK = "opening link", "shown link"
# An exercise under way. It holds the settings from before its scene, which belong to one link.
ATTEMPT = "exercise attempt"
# The area whose settings are in force. A link's settings are for the area that it opens.
AREA = "area of the settings"


def chosen() -> dict[str, str]:
    """The settings that the visitor, or the link that they came by, has set."""
    if "settings" not in st.session_state:
        link = st.query_params.to_dict()
        st.session_state.update({"settings": dict(link), OPENING_LINK: link, SHOWN_LINK: link})
    return st.session_state.settings


def choose(name: str, value: object) -> None:
    """Set a setting from code. Its control shows the value when it is next drawn."""
    chosen()[name] = as_text(value)


def as_text(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def forget(*names: str) -> None:
    for name in names:
        chosen().pop(name, None)


def subjects() -> dict[str, Any]:
    """What the settings were chosen for, as `forget_on_change` last saw it."""
    return st.session_state.setdefault("subjects", {})


def start_over(link: Mapping[str, str], chosen_for: Mapping[str, Any] | None = None) -> None:
    """Only these settings. Without their `subjects`, as if the visitor had come by this link."""
    st.session_state.update(settings=dict(link), subjects=dict(chosen_for or {}))


def forget_on_change(subject: str, state: Hashable, *names: str) -> None:
    """Drop settings that only made sense for the previous state of `subject`, until it is back."""
    states = subjects()
    before, shelved = states.get(subject, (state, {}))
    if before != state:
        if own := {name: chosen().pop(name) for name in names if name in chosen()}:
            shelved[before] = own
        chosen().update(shelved.pop(state, {}))
    states[subject] = state, shelved


def enter_area(area: str, shared: Collection[str]) -> None:
    """Each area of the dashboard keeps settings of its own, but for the `shared` ones."""
    state, current = st.session_state, chosen()
    before, state[AREA] = state.get(AREA, area), area
    if before != area:
        kept = state.setdefault("settings by area", {})
        kept[before] = {name: current.pop(name) for name in list(current) if name not in shared}
        current.update(kept.pop(area, {}))


def forget_shelved(subject: str) -> None:
    subjects().pop(subject, None)


def show_in_link(page: str) -> None:
    st.session_state[SHOWN_LINK] = dict(chosen())
    _link(key="link", data={"page": page, "query": urlencode(chosen(), safe=",")})
