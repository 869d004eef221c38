"""The questions that a table poses: with or without its leaks, for new or known groups."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from bagging_core.arrays import Ints
from bagging_core.audit.extremes import find_extremes
from bagging_core.audit.leaks import Leak, find_leaks
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.datasets.dataset import Dataset, Feature, Split
from bagging_core.engine.jobs import Progress, silent
from bagging_core.errors import InputError
from bagging_core.tables import ColumnReport
from bagging_core.tables.schema import Schema
from bagging_core.wording import quoted


@dataclass(frozen=True, eq=False)
class Scenario:
    data: Dataset
    # The leaks that it leaves out.
    without: tuple[str, ...] = ()
    # Whether the tested rows belong to groups that training saw.
    known_groups: bool = False
    with_extremes: bool = False
    # What a new row must have, beyond the headline's columns, to be predicted by this scenario's
    # model. None where the score is only for comparison.
    needs: tuple[str, ...] | None = None


@dataclass(frozen=True, eq=False)
class Screening:
    """A prepared table, with what would flatter or swamp its score set aside."""

    prepared: Prepared
    leaks: tuple[Leak, ...]
    # The leaks that the headline leaves out.
    left_out: tuple[str, ...]
    # Rows of the data set with a wild target.
    extremes: Ints

    @property
    def key(self) -> Hashable:
        """What stands for it in a cache."""
        return self.prepared.table.digest, self.prepared.key

    @property
    def columns(self) -> tuple[ColumnReport, ...]:
        return tuple(
            replace(x, role="ignored", reason="it leaks the target")
            if x.name in self.left_out
            else x
            for x in self.prepared.columns
        )

    @property
    def keeps_extremes(self) -> bool:
        return self.prepared.setup.keep_extremes

    @property
    def leaking(self) -> tuple[str, ...]:
        return tuple(name for leak in self.leaks for name in leak.columns)

    @property
    def schema(self) -> Schema:
        return self.prepared.schema.with_optional(self.left_out)

    @cached_property
    def rows(self) -> Ints:
        """The rows of the prepared data set that the headline uses."""
        return self._rows(self.keeps_extremes)

    @cached_property
    def data(self) -> Dataset:
        """What the headline is about."""
        return self._variant(self.prepared.question, self.left_out, self.keeps_extremes)

    def scenarios(self) -> list[Scenario]:
        """The headline first. What is only for comparison is tested on the headline's question."""
        has_rest = len(self.leaking) < len(self.prepared.whole.columns)
        omissions = [self.left_out, self.leaking if has_rest and not self.left_out else ()]
        found = [
            self._scenario(question, without, self.keeps_extremes)
            for without in dict.fromkeys(omissions)
            for question in self.prepared.questions
            if question == self.prepared.question or set(without) <= set(self.left_out)
        ]
        if len(self.extremes):
            question = self.prepared.question
            found.append(self._scenario(question, self.left_out, not self.keeps_extremes))
        return found

    def _scenario(self, question: Split, without: tuple[str, ...], extremes: bool) -> Scenario:
        prepared, needs = self.prepared, None
        if (question, without, extremes) == (prepared.question, self.left_out, self.keeps_extremes):
            data = self.data
        else:
            data = self._variant(question, without, extremes)
        known_groups = prepared.whole.groups is not None and question != "groups"
        is_headlines = set(without) <= set(self.left_out) and extremes == self.keeps_extremes
        if is_headlines and self._can_be_posed(question):
            needs = tuple(name for name in self.left_out if name not in without)
            if known_groups and prepared.group_column and prepared.group_codes is not None:
                needs += (prepared.group_column,)
        return Scenario(data, without, known_groups, extremes and len(self.extremes) > 0, needs)

    def _can_be_posed(self, question: Split) -> bool:
        """Whether new rows show that they pose it. If they cannot, the headline answers."""
        prepared, whole = self.prepared, self.prepared.whole
        are_unnamed = whole.groups is not None and prepared.group_codes is None
        if are_unnamed and "groups" in (question, prepared.question):
            return question == prepared.question
        if whole.time is None or question == "groups" or self.data.time_column:
            return True
        return question == next(x for x in prepared.questions if x != "groups")

    def _rows(self, with_extremes: bool) -> Ints:
        rows = np.arange(self.prepared.dataset.n_rows)
        return rows if with_extremes else np.delete(rows, self.extremes)

    def _variant(self, question: Split, without: tuple[str, ...], with_extremes: bool) -> Dataset:
        data = self.prepared.posed(question)
        if len(self.extremes) and not with_extremes:
            data = data.take(self._rows(with_extremes))
        return data.select(
            [place for place, x in enumerate(data.features) if x.column not in without]
        )


def screen(prepared: Prepared, progress: Progress = silent) -> Screening:
    _check_scale(prepared.whole)
    unfit: set[str] = set()
    while True:
        found = Screening(prepared, (), (), find_extremes(prepared.dataset))
        # Whoever names a group or a time column says that it is known in time.
        named = {x for x in (prepared.asked.group, prepared.asked.time) if isinstance(x, str)}
        data = _with_group_column(prepared)
        data = data.take(found.rows) if len(found.extremes) else data
        leaks = find_leaks(data, named, silent if unfit else progress)
        sure = {name for leak in leaks if not leak.is_spare for name in leak.columns}
        if not (sure & prepared.structural) - unfit:
            break
        # A leak must not set the folds, and those that it set may have hidden another.
        unfit |= sure
        prepared = prepare(prepared.table, prepared.asked, leaks=unfit)
    columns = prepared.whole.columns
    leaks = tuple(leak for leak in leaks if set(leak.columns) <= set(columns))
    leaking = {name for leak in leaks for name in leak.columns}
    if unfound := [name for name in columns if name in prepared.named_leaks - leaking]:
        leaks = (*leaks, Leak(tuple(unfound), "named"))
    found = replace(found, leaks=leaks)
    unwanted = (sure | prepared.named_leaks) - prepared.chosen_features
    left_out = tuple(name for name in found.leaking if name in unwanted)
    return replace(found, left_out=left_out if len(left_out) < len(columns) else ())


def _with_group_column(prepared: Prepared) -> Dataset:
    """A subject's name tells its own rows' target without leaking. What may leak is whether the
    column is filled in, or a measurement that was taken for a name.
    """
    data, codes, name = prepared.whole, prepared.group_codes, prepared.group_column
    if codes is None or name is None:
        return data
    levels = pd.to_numeric(pd.Series(prepared.schema.features[-1].levels), errors="coerce")
    cells = levels.reindex(codes).to_numpy(float)
    # Patients may be numbered class by class, or in the order of their target.
    is_numbering = (levels % 1 == 0).all() and (data.classes or np.ptp(levels) < 3 * len(levels))
    if levels.isna().any() or is_numbering:
        labels = pd.factorize(codes, use_na_sentinel=False)[0]
        cells = np.where(labels == np.bincount(labels).argmax(), np.nan, 1)
    X, features = np.column_stack([data.X, cells]), (*data.features, Feature(name, name))
    return replace(data, X=X, features=features)


def _check_scale(data: Dataset) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if not 0 < data.y.var() < np.inf:
            raise InputError(
                f"The values of {quoted(data.target)} are too large or too small to square. "
                "Give them in other units."
            )
