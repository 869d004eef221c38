"""The table that the page judges: the visitor's file, or built-in data in the same shape."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial, reduce

import streamlit as st

from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.result import Analysis
from bagging_core.analysis.setup import Setup
from bagging_core.analysis.verdict import judge
from bagging_core.datasets.catalogue import DataSettings
from bagging_core.datasets.dataset import Dataset
from bagging_core.jobs import Progress
from bagging_core.modelling.model import Fit, fit_model
from bagging_core.modelling.recipe import Recipe
from bagging_core.tables import Prepared, Table
from bagging_core.ui import settings, text, upload, work
from bagging_core.ui.data_controls import UPLOAD, data_settings
from bagging_core.ui.server.cache import ResultCache, visitor_cache
from bagging_core.ui.upload import state as upload_state
from bagging_core.wording import counted, listed, quoted

_LEFT_OUT = "left out of built-in data"
# Members × training rows, or training cells, above which a fold's model is not worth keeping.
MAX_KEPT_FIT = 1_200_000


@dataclass(frozen=True, eq=False)
class InputTable:
    table: Table
    prepared: Prepared
    # A file's name, or the settings of built-in data.
    source: str | DataSettings

    @property
    def key(self) -> Hashable:
        return self.source, self.table.digest, self.prepared.setup

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str)


def input_table(data: Dataset) -> InputTable:
    built_in, file = data_settings(), upload.working()
    if built_in is None and file and file.table and file.prepared:
        return InputTable(file.table, file.prepared, file.name)
    assert built_in is not None
    left_out = st.session_state.setdefault(_LEFT_OUT, {}).get(built_in, ())
    return InputTable(*work.remember(as_table, data, left_out), built_in)


def show_table_upload() -> None:
    label = "Bring a table: CSV or other delimited text, xlsx, or Parquet"
    file = upload.take_file("table", label, "It stays in memory, and only you can see it.")
    if file is not None:
        upload_state.add_file(file.file_id, file.name, file.getvalue())
        settings.choose("data", UPLOAD)
        st.rerun()


def describe(given: InputTable) -> None:
    data = given.prepared.dataset
    if settings.chosen().get("data") == UPLOAD and (failed := upload_state.failed()):
        # On a phone the sidebar, which offers the ways out, is closed.
        text.warning(f"{failed.name}: {failed.problem} See the sidebar to go on.")
    size = f"{counted(len(data.columns), 'column')} and {counted(data.n_rows, 'row')}"
    if given.is_file and (file := upload.working()):
        upload.choose_target(file, f"Column to predict, from {size}")
        return
    text.note(f"{data.name}, a built-in example: predicting {quoted(data.target)} from {size}.")
    if left_out := given.prepared.setup.ignored:
        label = f"Put {text.literal(listed(left_out))} back"
        st.button(label, on_click=st.session_state.pop, args=(_LEFT_OUT, None))


def leave_out(given: InputTable, columns: tuple[str, ...]) -> None:
    """A button's callback."""
    if given.is_file:
        upload.change_setup(
            lambda setup: reduce(lambda own, name: own.with_role(name, "ignored"), columns, setup)
        )
    else:
        st.session_state[_LEFT_OUT] = {given.source: (*given.prepared.setup.ignored, *columns)}


def analysis_of(given: InputTable, setup: Setup) -> Analysis:
    return work.compute("Training and testing", _judge, given, setup)


def _judge(given: InputTable, setup: Setup, progress: Progress) -> Analysis:
    return judge(given.table, given.prepared, setup, progress, partial(kept_fit, visitor_cache()))


def kept_fit(cache: ResultCache, recipe: Recipe, training: Dataset, progress: Progress) -> Fit:
    """Keeps the members of small fits, so that another voting rule trains nothing."""
    if training.n_rows * max(recipe.members, len(training.features)) > MAX_KEPT_FIT:
        return fit_model(recipe, training, progress)
    key = repr(replace(recipe, voting="average")), training.key
    if (fit := cache.recall(key)) is None:
        cache.keep(key, fit := fit_model(recipe, training, progress))
    return fit.revote(recipe.voting)
