"""Saving an analysis, loading a saved set-up or model, and the page of a model without a table."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

import streamlit as st

from bagging_core.analysis.report import report
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.script import script
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.examples import example_file
from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.models.memory import scoring_bytes
from bagging_core.predictor.predictor import Predictor
from bagging_core.predictor.privacy import rows_warning
from bagging_core.predictor.saved.archive import is_archive
from bagging_core.predictor.saved.file import load_model
from bagging_core.ui import controls, settings, text, upload, work
from bagging_core.ui.upload import UPLOAD
from bagging_core.wording import listed
from bagging_core.workbench import predicting, why
from bagging_core.workbench.forecast import show_saved_forecast
from bagging_core.workbench.inputs import InputTable, final_bytes
from bagging_core.workbench.predicting import predictor_of

LOAD_LABEL = "Saved model or set-up"
_MODEL, _PROBLEM, _ARRIVED = "loaded model", "saved file's problem", "saved file to load"
# It stands in the link for as long as a model is open.
_VIEW_SETTING = "model-view"
# The memory for a model's arrays and their checks, as a multiple of its file's size.
UNPACKED_RATIO = 8
_VIEWS = {"predict": "Predict", "why": "One row, and why"}


@dataclass(frozen=True, eq=False)
class LoadedModel:
    # The upload's own identifier, which no other visitor has.
    key: str
    name: str
    loaded: Predictor
    # The new rows, and the rows to explain.
    state: dict[str, Any] = field(default_factory=dict)

    def predictor(self, progress: Progress = silent) -> Predictor:
        return self.loaded


@dataclass(frozen=True, eq=False)
class _SavedFile:
    key: str
    name: str
    content: bytes = field(repr=False)


def is_model_chosen() -> bool:
    return _MODEL in st.session_state or _VIEW_SETTING in settings.chosen()


def show_saved_upload() -> None:
    state = st.session_state
    # Under a new key it closes, and no longer covers the model that has just come.
    key = f"saved-{model.key if (model := state.get(_MODEL)) else ''}"
    with st.popover(LOAD_LABEL, icon=":material/settings_backup_restore:", key=key):
        help = "A model predicts new rows as it is. A set-up treats a table as an earlier one was."
        file = upload.take_file("saved", "A file that this page or the command line saved", help)
    if problem := state.pop(_PROBLEM, None):
        text.problem(problem)
    if file is not None:
        state[_ARRIVED] = _SavedFile(file.file_id, file.name, file.getvalue())
    if (arrived := state.get(_ARRIVED)) is None:
        return
    try:
        if _is_model(arrived):
            nbytes = UNPACKED_RATIO * len(arrived.content)
            loaded = work.compute("Checking the model", _load, arrived, nbytes=nbytes)
            state[_MODEL] = LoadedModel(arrived.key, arrived.name, loaded)
            settings.chosen().setdefault(_VIEW_SETTING, "predict")
        else:
            upload.load_setup(Setup.from_json(arrived.content))
            settings.choose("data", UPLOAD)
            _close_model()
    except work.Cancelled:
        work.forget_stop()
    except InputError as error:
        state[_PROBLEM] = f"{arrived.name}: {error}"
    del state[_ARRIVED]
    st.rerun()


def _is_model(file: _SavedFile) -> bool:
    """Or else a set-up. One that is damaged from its first byte on is known by its name."""
    if not file.content.strip():
        raise InputError("The file is empty.")
    suffix = PurePath(file.name).suffix.lower()
    is_model = is_archive(file.content)
    if not is_model and (b"{" in file.content[:4] or suffix == ".json"):
        return False
    if not is_model and suffix != ".model":
        raise InputError("This is neither a saved model nor a set-up.")
    return True


def _load(file: _SavedFile, progress: Progress) -> Predictor:
    return load_model(file.content)


def show_model() -> None:
    if (model := st.session_state.get(_MODEL)) is None:
        with upload.missing("model"), st.container(horizontal=True):
            show_saved_upload()
            st.button("Go on without it", on_click=_close_model)
        return
    predictor = model.loaded
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container():
            text.heading(f"The saved model {model.name}")
        show_saved_upload()
        st.button("Close the model", icon=":material/close:", on_click=_close_model)
    said = st.container(gap="xsmall")
    # Not among the controls in the link, where another's choice could switch it on.
    if predictor.leaks and st.toggle(
        f"Use {text.literal(listed(predictor.leaks, 3))} after all",
        key=f"leaks-{model.key}",
        help="Only if that is known at the time of predicting. The score above is without it.",
    ):
        predictor = predictor.using(predictor.leaks)
        model = replace(model, key=f"{model.key} with leaks", loaded=predictor)
    what, *details = predictor.description
    with said:
        text.finding(" ".join([what, *predictor.verdict]))
        for sentence in details:
            text.note(sentence)
        if warning := rows_warning(predictor):
            text.warning(warning)
    views = _VIEWS | ({"forecast": "Forecast"} if predictor.forecaster else {})
    view = controls.choice(_VIEW_SETTING, "Use the model", views, "predict", style="bare buttons")
    with st.container(key=f"view-{view}"):
        if view == "predict":
            predicting.show_file_predictions(model, model.state, model, predictor.positive)
        elif view == "forecast":
            show_saved_forecast(model, predicting.predicted_rows(model, model.state))
        else:
            why.show_why(model, model.state, predicting.predicted_rows(model, model.state))


def _close_model() -> None:
    st.session_state.pop(_MODEL, None)
    settings.forget(_VIEW_SETTING)


def show_downloads(analysis: Analysis, given: InputTable) -> None:
    first, second, third, fourth = st.columns(4, gap="medium")
    with fourth:
        _download(
            "script",
            "analysis.py",
            "Python that repeats this analysis. Run it where the file and Bagging Lab are.",
            lambda: script(analysis, given.source),
        )
        if given.example:
            content = work.remember(example_file, given.example)
            text.download("Download the example's file", content, str(given.source))
    with third:
        _download(
            "set-up",
            "setup.json",
            "The roles, missing codes, learner and threshold, for the next file of this kind. "
            f'"{LOAD_LABEL}" above takes it back, and so does --setup in the terminal.',
            lambda: analysis.setup.to_json().encode(),
        )
    with second:
        _show_model(analysis)
    with first:
        _show_report(analysis)


def _show_report(analysis: Analysis) -> None:
    place = st.container()
    # Not among the controls in the link, where another's choice could switch it on.
    rows = st.toggle(
        "Include single rows",
        help="Adds a dot for each row, the rows that may be mislabelled, and four explained rows.",
    )
    if title := st.text_input("The report's title", max_chars=200):
        work.keep_private()
    held = "It quotes rows of the table." if rows else "It holds no single row and no identifier."
    with place:
        _download(
            "report",
            "report.html",
            f"The summary on one page and an appendix, in a file that opens offline. {held}",
            lambda: work.compute(
                "Writing the report",
                report,
                analysis,
                rows,
                title,
                nbytes=scoring_bytes(analysis.data),
            ),
        )


def _show_model(analysis: Analysis) -> None:
    warning = rows_warning(predictor_of(analysis))
    try:
        _download(
            "model",
            "predictor.model",
            "It predicts and explains new rows: here, with bagging-lab predict, or with load_model "
            f"in Python.{'' if warning else ' It holds no row of the table.'}",
            lambda: work.compute(
                "Saving the model",
                Analysis.model_file,
                analysis,
                nbytes=3 * final_bytes(analysis) // 2,
            ),
        )
    except InputError as error:
        # A model that is too large must not take the other downloads with it.
        text.problem(str(error))
        return
    if warning:
        text.warning(warning)


def _download(noun: str, file_name: str, description: str, make: Callable[[], bytes]) -> None:
    st.subheader(f"The {noun}", anchor=False)
    text.download(f"Download the {noun}", make(), file_name)
    text.note(description)
