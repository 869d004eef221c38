"""Widgets whose values live in the link. A value from a link obeys the widget's own bounds.

`name` is the setting's name in the link. Controls of one name share their value across pages.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeVar

import streamlit as st

from bagging_core.ui import settings

Number = TypeVar("Number", int, float)
Value = TypeVar("Value")


def slider(
    name: str,
    label: str,
    low: Number,
    high: Number,
    default: Number,
    help: str,
    step: Number | None = None,
    format: str | None = None,
) -> Number:
    if low >= high:
        return low
    key = _synced(name, lambda text: _bounded(text, low, high, default), (low, high, step))
    return st.slider(label, low, high, step=step, format=format, key=key, help=help)


def number(
    name: str, label: str, low: Number, high: Number, default: Number, help: str | None = None
) -> Number:
    key = _synced(name, lambda text: _bounded(text, low, high, default), (low, high))
    return st.number_input(label, low, high, key=key, help=help)


def notches(
    name: str,
    label: str,
    values: Sequence[Value],
    default: Value,
    help: str,
    describe: Callable[[Value], str] = str,
) -> Value:
    """A slider that stops at the given values."""
    if len(values) == 1:
        return values[0]
    key = _synced(name, lambda text: _among(text, values, default), tuple(values))
    return st.select_slider(label, values, format_func=describe, key=key, help=help)  # type: ignore[return-value]


def choice(
    name: str,
    label: str,
    options: Mapping[Value, str],
    default: Value,
    help: str | None = None,
    style: Literal["list", "buttons", "bare buttons"] = "list",
) -> Value:
    """One of `options`, by key, so that links survive a reworded label.

    Only the "list" style shows its labels literally; the others render Markdown.
    """
    key = _synced(name, lambda text: _among(text, list(options), default), tuple(options.items()))
    shared: dict[str, Any] = {"format_func": options.__getitem__, "key": key, "help": help}
    if style == "list":
        return st.selectbox(label, list(options), **shared)
    shared["label_visibility"] = "visible" if style == "buttons" else "collapsed"
    return st.segmented_control(label, list(options), required=True, wrap=True, **shared)  # type: ignore[return-value]


def toggle(name: str, label: str, default: bool, help: str) -> bool:
    key = _synced(name, lambda text: _among(text, (True, False), default), ())
    return st.toggle(label, key=key, help=help)


def _synced(name: str, parse: Callable[[str | None], Any], shape: tuple[Any, ...]) -> str:
    """The widget's key, once the setting has the visitor's change and the widget the setting.

    Changes are found by comparison: a callback is lost when the next move interrupts its run.
    """
    key, state = f"control-{name}", st.session_state
    drawn = state.setdefault("drawn controls", {})
    previous, previous_shape = drawn.get(name, (None, None))
    showing = state.get(key)
    if showing is not None and previous is not None and showing != previous:
        settings.choose(name, showing)
    value = parse(settings.chosen().get(name))
    if showing != value or previous_shape != shape:
        state[key] = value
    drawn[name] = (value, shape)
    return key


def _bounded(text: str | None, low: Number, high: Number, default: Number) -> Number:
    try:
        value = float(text or default)
    except ValueError:
        value = default
    return type(low)(min(max(default if math.isnan(value) else value, low), high))


def _among(text: str | None, values: Sequence[Value], default: Value) -> Value:
    return next((value for value in values if settings.as_text(value) == text), default)
