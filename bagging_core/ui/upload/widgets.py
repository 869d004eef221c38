"""Widgets for choices about a file. These hold the user's names, so they stay out of the link."""

from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from bagging_core.ui.server import reloads


def bound(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and reports a change without keeping it."""
    key = f"upload-{name}"
    st.session_state[key] = value

    def changed() -> None:
        reloads.keep_visit()
        on_change(st.session_state[key])

    return {"key": key, "on_change": changed}


def select(
    label: str,
    options: Mapping[Any, str],
    value: Any,
    on_change: Callable[[Any], object],
    help: str | None = None,
    disabled: bool = False,
) -> None:
    """One of `options`, whose keys may be None or False, which a select box reads as no choice."""
    keys = list(options)
    place = next((index for index, key in enumerate(keys) if key == value), None)
    labels = list(options.values())
    st.selectbox(
        label,
        range(len(keys)),
        format_func=labels.__getitem__,
        help=help,
        disabled=disabled,
        **bound(label, place, lambda index: index is None or on_change(keys[index])),
    )
