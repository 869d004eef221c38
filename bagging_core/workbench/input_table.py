"""The table that the page judges: the visitor's file, or built-in data in the same shape."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import reduce

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.builtin import as_table
from bagging_core.analysis.scenarios import Screening, screen
from bagging_core.analysis.setup import Setup
from bagging_core.analysis.verdict import improve, judge_plain
from bagging_core.audit.preparing import Prepared
from bagging_core.datasets.catalogue import DataSettings
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.recipe import Recipe
from bagging_core.tables import Table
from bagging_core.tables.setup import Use
from bagging_core.ui import text, upload, work
from bagging_core.ui.data_controls import data_settings
from bagging_core.wording import counted, listed, quoted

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
        return self.source, self.table.digest, self.prepared.key

    @property
    def is_file(self) -> bool:
        return isinstance(self.source, str)


def input_table(data: Dataset) -> InputTable:
    built_in, file = data_settings(), upload.working()
    if built_in is None and file and file.table and file.prepared:
        return InputTable(file.table, file.prepared, file.name)
    assert built_in is not None
    return InputTable(*work.remember(as_table, data), built_in)


def describe(given: InputTable) -> None:
    data = given.prepared.dataset
    if given.is_file and (trouble := upload.trouble()):
        text.warning(trouble)
    size = f"{counted(len(data.columns), 'column')} and {counted(data.n_rows, 'row')}"
    if given.is_file and (file := upload.working()):
        upload.choose_target(file, f"Column to predict, from {size}")
        return
    about, own = st.columns([6, 5], gap="medium", vertical_alignment="center")
    with about:
        text.warning(
            f"This is an example, not your data: {data.name}, predicting {quoted(data.target)} "
            f"from {size}."
        )
    with own:
        upload.offer_upload()


def offer_other_choices(screening: Screening) -> None:
    """One click undoes what the verdict did about a file's give-aways and wild values."""

    def set_roles(columns: tuple[str, ...], role: Use) -> None:
        upload.change_setup(
            lambda setup: reduce(lambda x, name: x.with_role(name, role), columns, setup)
        )

    kept = tuple(name for name in screening.leaking if name not in screening.left_out)
    with st.container(horizontal=True):
        if screening.left_out:
            label = f"Put {text.literal(listed(screening.left_out, 3))} back"
            st.button(label, on_click=set_roles, args=(screening.left_out, "feature"))
        if 0 < len(kept) < len(screening.data.columns):
            label = f"Leave out {text.literal(listed(kept, 3))}"
            st.button(label, on_click=set_roles, args=(kept, "give-away"))
        if len(screening.extremes):
            values, keeps = counted(len(screening.extremes), "wild value"), screening.keeps_extremes
            st.button(
                f"{'Leave out' if keeps else 'Keep'} the {values}",
                on_click=upload.change_setup,
                args=(lambda setup: replace(setup, keep_extremes=not keeps),),
            )


def analysis_of(given: InputTable, setup: Setup) -> Analysis:
    """The plain ensemble's at first, and the mix's once that is in."""
    trees = replace(setup, effort=None)
    plain = work.compute("Training and testing", _judge, given, trees)
    if setup.effort is None:
        return plain
    waiting = replace(plain, setup=replace(plain.setup, effort=setup.effort))
    return work.when_ready("Mixing in other learners", improve, waiting) or waiting


def _judge(given: InputTable, setup: Setup, progress: Progress) -> Analysis:
    screening = screen(given.prepared)
    return judge_plain(given.table, screening, setup, progress, kept_fit)


def kept_fit(recipe: Recipe, training: Dataset, progress: Progress) -> Fit:
    """Keeps the members of small fits, so that another voting rule trains nothing."""
    if training.n_rows * max(recipe.members, len(training.features)) > MAX_KEPT_FIT:
        return fit_model(recipe, training, progress)
    fit = work.step(fit_model, replace(recipe, voting="average"), training, progress=progress)
    return fit.revote(recipe.voting)
