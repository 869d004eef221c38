"""What was measured on a table, before any of it is put into words."""

from dataclasses import dataclass
from functools import cached_property

from bagging_core.analysis.classes import rarest_class
from bagging_core.analysis.leaks import Leak
from bagging_core.analysis.scoring import Score, SizeCurve, size_curve
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.residuals import Residuals, held_out_residuals
from bagging_core.modelling.plan import Plan
from bagging_core.tables.preparing import Prepared
from bagging_core.tables.table import Table


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    table: Table
    prepared: Prepared
    # With the table's choices as they were resolved, so that it can be saved for a later file.
    setup: Setup
    plan: Plan
    validation: CrossValidation
    # The first is the headline.
    scores: tuple[Score, ...]
    leaks: tuple[Leak, ...]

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

    @cached_property
    def residuals(self) -> Residuals:
        return held_out_residuals(self.validation)
