"""Which two features a picture shows."""

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.evaluation.holdout import MAX_LIVE_ROWS
from bagging_core.models.screening import telling_features
from bagging_core.ui import controls, settings, text, work

_NO_FEATURE = -1


def choose_axes(data: Dataset, default: tuple[int, ...] = ()) -> tuple[int, ...]:
    """The positions of one or two features, with controls if the data has more than two."""
    settings.forget_on_change("pictured features", data.features, "x", "y")
    if len(data.features) <= 2:
        return tuple(range(len(data.features)))
    default = default or work.remember(telling_features, data)
    names = {place: feature.name for place, feature in enumerate(data.features)}
    both = st.grid(2, min_column_width=150)
    with both:
        x = controls.choice("x", "Across", names, default[0])
    others = {place: name for place, name in names.items() if place != x}
    if data.classes is None:
        others = {_NO_FEATURE: f"The target ({data.target})", **others}
    with both:
        y = controls.choice("y", "Up", others, default[1] if x != default[1] else default[0])
    return (x,) if y == _NO_FEATURE else (x, y)


def note_rows_used(data: Dataset) -> None:
    """Say so where a live page's rows are not simply a random split of all of them."""
    if data.n_rows > MAX_LIVE_ROWS:
        text.note(
            f"This page uses {MAX_LIVE_ROWS:,} of the {data.n_rows:,} rows, picked at random."
        )
    if data.split == "groups":
        text.note("The test rows are whole groups that no model trained on.")
    elif data.split == "time":
        text.note("The test rows come later than all the training rows.")
