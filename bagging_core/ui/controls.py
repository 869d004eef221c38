"""Widgets whose values live in the link. A value from a link obeys the widget's own bounds.

`name` is the setting's name in the link. Controls of one name share their value across pages.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeVar

import streamlit as st

from bagging_core.ui import settings
from bagging_core.ui.server import visitors

Number = TypeVar("Number", int, float)
Value = TypeVar("Value")

_is_shown: ContextVar[bool] = ContextVar("is shown", default=True)


@contextmanager
def folded(label: str) -> Iterator[None]:
    """An expander. While it is shut, its controls give their values without being drawn."""
    expander = st.expander(label, key=f"fold-{label}", on_change="rerun")
    token = _is_shown.set(bool(expander.open))
    try:
        with expander:
            yield
    finally:
        _is_shown.reset(token)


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
    key, value = _synced(name, lambda text: _bounded(text, low, high, default))
    return st.slider(label, low, high, value, step, format, key, help) if key else value


def percent(
    name: str, label: str, default: float, help: str, low: float = 0.0, high: float = 1.0
) -> float:
    """A share, in steps of one percent."""
    return slider(name, label, low, high, default, help, 0.01, "percent")


def number(
    name: str, label: str, low: Number, high: Number, default: Number, help: str | None = None
) -> Number:
    key, value = _synced(name, lambda text: _bounded(text, low, high, default))
    return st.number_input(label, low, high, value, key=key, help=help) if key else value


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
    key, value = _synced_option(name, {value: describe(value) for value in values}, default)
    return st.select_slider(label, values, value, describe, key, help) if key else value


def choice(
    name: str,
    label: str,
    options: Mapping[Value, str],
    default: Value,
    help: str | None = None,
    style: Literal["list", "bare list", "buttons", "bare buttons"] = "list",
) -> Value:
    """One of `options`, by key, so that links survive a reworded label.

    Lists show their labels literally; buttons render Markdown. A bare control hides `label`.
    """
    values = list(options)
    key, value = _synced_option(name, options, default)
    if not key:
        return value
    shared: dict[str, Any] = {"format_func": options.__getitem__, "key": key, "help": help}
    shared["label_visibility"] = "collapsed" if style.startswith("bare") else "visible"
    if style.endswith("list"):
        return st.selectbox(label, values, values.index(value), **shared)
    return st.segmented_control(label, values, default=value, required=True, wrap=True, **shared)


def toggle(name: str, label: str, default: bool, help: str) -> bool:
    key, value = _synced_option(name, {True: "On", False: "Off"}, default)
    return st.toggle(label, value, key, help) if key else value


def _synced(
    name: str, parse: Callable[[str | None], Any], labels: Mapping[Any, str] | None = None
) -> tuple[str | None, Any]:
    """The widget's key (None if folded away) and value, after any change that the visitor made.

    Changes are found by comparison: a callback is lost when the next move interrupts its run.
    The value is also the widget's default, since another page or other bounds make a new widget.
    """
    key, state = f"control-{name}", st.session_state
    drawn = state.setdefault("drawn controls", {})
    showing = state.get(key)
    earlier, earlier_label = drawn.get(name, (showing, None))
    # A browser sends an option's label. One that is no longer listed arrives as text, which may be
    # a name from the visitor's file.
    if showing not in (None, earlier) and (labels is None or showing in labels):
        settings.choose(name, showing)
    value = parse(settings.chosen().get(name))
    label = labels.get(value) if labels else None
    if showing is not None and (showing, earlier_label) != (value, label):
        state[key] = value
    drawn[name] = value, label
    return key if _is_shown.get() else None, value


def _synced_option(name: str, labels: Mapping[Any, str], default: Any) -> tuple[str | None, Any]:
    values = {settings.as_text(value): value for value in labels}
    return _synced(name, lambda text: values.get(text or "", default), labels)


def _bounded(text: str | None, low: Number, high: Number, default: Number) -> Number:
    try:
        value = float(text or default)
    except ValueError:
        value = default
    return type(low)(min(max(default if math.isnan(value) else value, low), high))


def bound(name: str, value: Any, on_change: Callable[[Any], object]) -> dict[str, Any]:
    """A widget's arguments, so that it shows `value` and reports a change without keeping it.

    It is for choices about a file. These hold the user's names, so they stay out of the link.
    """
    key = f"upload-{name}"
    st.session_state[key] = value

    def changed() -> None:
        visitors.keep_visit()
        on_change(st.session_state[key])

    return {"key": key, "on_change": changed}


def select(
    label: str,
    options: Mapping[Any, str],
    value: Any,
    on_change: Callable[[Any], object],
    help: str | None = None,
    disabled: bool = False,
    bare_key: str = "",
) -> None:
    """One of `options`, whose keys may be None or False, which a select box reads as no choice.

    With `bare_key` the label is hidden, and need not be the only one of its name.
    """
    keys = list(options)
    place = next((index for index, key in enumerate(keys) if key == value), None)
    labels = list(options.values())
    st.selectbox(
        label,
        range(len(keys)),
        format_func=labels.__getitem__,
        help=help,
        disabled=disabled,
        label_visibility="collapsed" if bare_key else "visible",
        **bound(bare_key or label, place, lambda x: isinstance(x, int) and on_change(keys[x])),
    )
