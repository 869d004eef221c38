"""The data that follows a visitor from page to page, and the features that a picture shows."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import streamlit as st

from bagging_core.analysis.scenarios import Screening, screen
from bagging_core.audit.preparing import Prepared
from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.examples import EXAMPLES
from bagging_core.evaluation.holdout import MAX_LIVE_ROWS
from bagging_core.models.memory import (
    copy_bytes,
    scoring_bytes,
    text_fit_bytes,
)
from bagging_core.models.screening import telling_features
from bagging_core.models.word_flags import flagged_word, with_word_flags
from bagging_core.ui import controls, settings, text, upload, work
from bagging_core.ui.upload import UPLOAD, Upload
from bagging_core.wording import counted, joined, listed

DATA_SETTINGS = ("data", "rows", "classes", "noise", "label-noise", "imbalance", "data-seed")
_DEFAULT = DataSettings()
_NO_FEATURE = -1


def choose_data(default_source: str = _DEFAULT.source) -> Dataset:
    """The sidebar's data controls, and the data set that they describe.

    Where the visitor's own file is chosen but missing, the page ends by asking for it.
    """
    return _choose(default_source, upload.choose_file)


def choose_data_or_example(other_offers: Callable[[], None]) -> Dataset | str:
    """Or the key of one of `EXAMPLES`. `other_offers` stand beside the request for a file."""
    return _choose(next(iter(EXAMPLES)), upload.choose_file, other_offers)


def choose_data_or_table(default_source: str = _DEFAULT.source) -> Dataset | Upload:
    """For a page that predicts nothing, so that a file needs no target."""

    def choose_table() -> Upload | None:
        upload.choose_file(needs_target=False)
        return upload.readable()

    return _choose(default_source, choose_table)


def _choose(
    default_source: str,
    choose_own: Callable[[], object],
    other_offers: Callable[[], None] | None = None,
) -> Any:
    labels = {key: example.label for key, example in EXAMPLES.items() if default_source in EXAMPLES}
    labels |= {key: source.label for key, source in SOURCES.items()}
    with st.sidebar:
        source = controls.choice(
            "data",
            "Data",
            {UPLOAD: "Your own file", **labels},
            default_source,
            "Generated data, one of scikit-learn's tables, or a file of yours.",
        )
        # One container whatever it holds, so that the controls below keep their place.
        with st.container():
            if source in EXAMPLES:
                return source
            data = choose_own() if source == UPLOAD else work.remember(load, _shape(source))
    if data is None:
        upload.ask_for_file(labels[default_source], other_offers)
    return data


def data_settings() -> DataSettings | None:
    """What `choose_data` made its data from; None for an upload."""
    return None if settings.chosen().get("data") == UPLOAD else st.session_state["data settings"]


def _shape(key: str) -> DataSettings:
    source = SOURCES[key]
    chosen: dict[str, Any] = {}
    if source.controls:
        with controls.folded("Shape the data"):
            chosen = {name: _CONTROLS[name]() for name in _CONTROLS if name in source.controls}
    elif source.credit:
        text.note(f"Data by {source.credit}.")
    st.session_state["data settings"] = replace(_DEFAULT, source=key, **chosen)
    return st.session_state["data settings"]


_CONTROLS = {
    "rows": lambda: controls.slider(
        "rows", "Rows", 20, 5000, _DEFAULT.rows, "A quarter of them are held out to test on.", 10
    ),
    "classes": lambda: controls.slider(
        "classes", "Classes", 3, 8, _DEFAULT.classes, "How many blobs there are."
    ),
    "noise": lambda: controls.slider(
        "noise",
        "Noise",
        0.0,
        1.0,
        _DEFAULT.noise,
        "The standard deviation of each point around the true shape.",
        0.01,
    ),
    "label_noise": lambda: controls.percent(
        "label-noise",
        "Label noise",
        _DEFAULT.label_noise,
        "The share of rows with a wrong class or, on a curve, a wild value.",
        high=0.5,
    ),
    "imbalance": lambda: controls.slider(
        "imbalance",
        "Imbalance",
        1.0,
        20.0,
        _DEFAULT.imbalance,
        "How many times as common class A is as each other class.",
        0.5,
        "%g to 1",
    ),
    "seed": lambda: controls.number(
        "data-seed", "Data seed", 0, 999_999, _DEFAULT.seed, "Another seed draws other rows."
    ),
}


def screening_of(prepared: Prepared) -> Screening:
    nbytes = scoring_bytes(prepared.dataset) + text_fit_bytes(prepared.dataset)
    return work.compute("Looking for leaks", screen, prepared, nbytes=nbytes)


def choose_scored_data(default_source: str) -> Dataset:
    """`choose_data` for pages that score as the verdict does: without what it sets aside."""
    data, prepared = choose_data(default_source), upload.current()
    if data_settings() or prepared is None:
        return data
    screening = screening_of(prepared)
    aside = [listed(screening.left_out)] if screening.left_out else []
    if n_wild := data.n_rows - screening.data.n_rows:
        aside.append(counted(n_wild, "wild target value"))
    if aside:
        with st.sidebar:
            text.note(f"As on Your data, this page leaves out {joined(aside)}.")
    if any(feature.is_text for feature in screening.data.features):
        with st.sidebar:
            _note_words(data)
        return work.remember(with_word_flags, screening.data, nbytes=copy_bytes(data))
    return screening.data


def choose_axes(data: Dataset, default: tuple[int, ...] = ()) -> tuple[int, ...]:
    """The positions of one or two features, with controls if the data has more than two."""
    settings.forget_on_change("pictured features", data.features, "x", "y")
    if len(data.features) <= 2:
        return tuple(range(len(data.features)))
    default = default or work.remember(telling_features, data, nbytes=copy_bytes(data))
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


def _note_words(data: Dataset) -> None:
    if any(map(flagged_word, data.features)):
        text.note("This page reads only a text's length and commonest words. Your data reads all.")


def note_rows_used(data: Dataset) -> None:
    """Say so where a live page's rows are not simply a random split of all of them."""
    _note_words(data)
    if data.n_rows > MAX_LIVE_ROWS:
        text.note(
            f"This page uses {MAX_LIVE_ROWS:,} of the {data.n_rows:,} rows, picked at random."
        )
    if data.split == "groups":
        text.note("The test rows are whole groups that no model trained on.")
    elif data.split == "time":
        text.note("The test rows come later than all the training rows.")
