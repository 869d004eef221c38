"""The one result that the page, the terminal, the report and Python all show."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from bagging_core.analysis.classes import confusion, rarest_class
from bagging_core.analysis.explain.importance import MAX_COLUMNS, shuffle_losses
from bagging_core.analysis.findings import Finding, findings
from bagging_core.analysis.leaks import Leak
from bagging_core.analysis.plan import Plan
from bagging_core.analysis.prediction import predict_table, read_new_rows
from bagging_core.analysis.residuals import Residuals, held_out_residuals
from bagging_core.analysis.scoring import Score, SizeCurve, size_curve
from bagging_core.analysis.setup import Setup, Threshold
from bagging_core.analysis.validation import Validation
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.errors import InputError
from bagging_core.evaluation.intervals import Estimate, estimate
from bagging_core.jobs import Progress, silent, steps
from bagging_core.modelling.model import Model
from bagging_core.tables import Prepared, Source, Table
from bagging_core.wording import quoted, score_text

Kept = TypeVar("Kept")


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """The verdict on a table. Whatever else costs time is computed when first asked for."""

    table: Table
    prepared: Prepared
    # With the table's choices as they were resolved, so that it can be saved for a later file.
    setup: Setup
    plan: Plan
    validation: Validation
    # The first is the headline.
    scores: tuple[Score, ...]
    leaks: tuple[Leak, ...]
    _kept: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def key(self) -> tuple[str, str, str]:
        """What stands for this analysis in a cache."""
        return self.table.name, self.table.digest, repr(self.setup)

    @property
    def data(self) -> Dataset:
        return self.prepared.dataset

    @property
    def rows(self) -> int:
        return self.table.n_rows

    @property
    def rows_used(self) -> int:
        return self.data.n_rows

    @property
    def task(self) -> Task:
        return self.data.task

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.data.classes

    @property
    def metric(self) -> str:
        return "r2" if self.classes is None else "accuracy"

    @property
    def used(self) -> tuple[str, ...]:
        return self.data.columns

    @property
    def headline(self) -> Score:
        return self.scores[0]

    @property
    def leaking(self) -> tuple[str, ...]:
        return tuple(name for leak in self.leaks for name in leak.columns)

    @property
    def positive(self) -> int:
        """The position of the class that a threshold is about."""
        threshold = self.setup.threshold
        if threshold is None or self.classes is None:
            return rarest_class(self.data)
        return self.classes.index(threshold.label)

    @cached_property
    def curve(self) -> SizeCurve:
        return size_curve(self.validation, self.headline)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self._keep("findings", lambda: findings(self))

    @property
    def method_notes(self) -> tuple[str, ...]:
        """What was done to the table and the settings on the way to the verdict."""
        notes = list(self.plan.notes)
        if len(self.used) > MAX_COLUMNS:
            notes.append(
                f"Importance is measured for the {MAX_COLUMNS} columns that look most useful in "
                "each fold's training rows; the others count as 0."
            )
        if threshold := self.setup.threshold:
            accuracy = score_text(confusion(self.validation, threshold).accuracy, self.task)
            notes.append(
                f"Predictions answer {quoted(threshold.label)} from a probability of "
                f"{threshold.value:.0%} up, which is right for {accuracy} of held-out rows. The "
                "scores above are for the likelier class."
            )
        return (*notes, *self.prepared.notes)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(finding.text for finding in self.findings), *self.method_notes)

    @property
    def errors(self) -> Residuals:
        return self._keep("errors", lambda: held_out_residuals(self.validation))

    @property
    def importance(self) -> dict[str, float]:
        return {name: value.mean for name, value in self.measure_importance().items()}

    def measure_importance(self, progress: Progress = silent) -> dict[str, Estimate]:
        """For each column, the most important first."""
        return self._keep("importance", lambda: _importance(self.validation, progress))

    def final_model(self, progress: Progress = silent) -> Model:
        """The ensemble fitted on every row, which predicts new ones."""
        return self._keep("model", lambda: self.plan.fit(self.data, progress))

    def predict(self, source: Source) -> pd.DataFrame:
        """The rows of a file or frame with their predictions; notes are in `attrs["notes"]`."""
        predictions = predict_table(
            self, read_new_rows(self.prepared.schema, source, self.setup.reading)
        )
        frame = predictions.frame
        if isinstance(source, pd.DataFrame) and len(source) == len(frame):
            # A caller's own frame keeps its types and its index.
            frame = pd.concat([source, frame[predictions.added].set_index(source.index)], axis=1)
        frame.attrs["notes"] = list(predictions.notes)
        return frame

    def with_threshold(self, threshold: Threshold | None) -> "Analysis":
        """The same fits, with another rule for predictions."""
        check_threshold(threshold, self.data)
        return replace(self, setup=replace(self.setup, threshold=threshold))

    def to_dict(self) -> dict[str, Any]:
        return {
            "rows": self.rows,
            "rows_used": self.rows_used,
            "target": self.data.target,
            "task": self.task,
            "classes": None if self.classes is None else list(self.classes),
            "metric": self.metric,
            "used": list(self.used),
            "group": self.prepared.group_column,
            "time": self.prepared.time_column,
            "gives_away": list(self.leaking),
            "scores": [score.to_dict() for score in self.scores],
            "enough_members": self.curve.enough,
            "importance": self.importance,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    def _keep(self, name: str, compute: Callable[[], Kept]) -> Kept:
        if name not in self._kept:
            self._kept[name] = compute()
        return self._kept[name]


def check_threshold(threshold: Threshold | None, data: Dataset) -> None:
    if threshold is None:
        return
    if data.classes is None or len(data.classes) != 2:
        raise InputError(f"A threshold needs two classes, which {quoted(data.target)} lacks.")
    if threshold.label not in data.classes:
        first, second = map(quoted, data.classes)
        raise InputError(
            f"The threshold is for {quoted(threshold.label)}, but the classes are {first} and "
            f"{second}."
        )


def _importance(validation: Validation, progress: Progress) -> dict[str, Estimate]:
    data, folds = validation.data, validation.folds[: validation.n_folds]
    losses = []
    for index, step in steps(range(len(folds)), progress):
        kept = validation.results[index].explainer
        losses.append(
            shuffle_losses(kept, data, folds[index], step) if isinstance(kept, Model) else kept
        )
    # Rounding leaves an unused column at exactly zero.
    falls = (np.array(losses) / validation.scales[: len(folds), None]).round(12) + 0.0
    estimates = [estimate(column, folds) for column in falls.T]
    return dict(sorted(zip(data.columns, estimates, strict=True), key=lambda pair: -pair[1].mean))
