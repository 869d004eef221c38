"""What was measured on a table, before any of it is put into words."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property

from scipy import stats

from bagging_core.analysis.classes import has_rare_class
from bagging_core.analysis.decisions import Decision, make_decision
from bagging_core.analysis.scenarios import Screening
from bagging_core.analysis.scoring import Score, SizeCurve, Tested, size_curve
from bagging_core.analysis.setup import Setup
from bagging_core.arrays import Ints
from bagging_core.audit.preparing import Prepared
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.losses import rarest_class
from bagging_core.evaluation.measures import measured
from bagging_core.evaluation.residuals import Residuals, held_out_residuals
from bagging_core.models.mix.validation import KindResult
from bagging_core.models.plan import Plan
from bagging_core.predictor.threshold import Threshold
from bagging_core.tables.table import Table
from bagging_core.wording import score_text

# Up to this share, the rarer class leads with its ranking where accuracy shows nothing.
LESS_COMMON = 0.35
SKEWED = 1.0


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    table: Table
    screening: Screening
    # With the table's choices as they were resolved, so that it can be saved for a later file.
    setup: Setup
    plan: Plan
    # The first is the headline.
    tested: tuple[Tested, ...]

    @cached_property
    def key(self) -> Hashable:
        """What stands for this analysis in a cache."""
        return self.table.name, self.table.digest, repr(self.setup), bool(self.kinds)

    @property
    def prepared(self) -> Prepared:
        return self.screening.prepared

    @property
    def data(self) -> Dataset:
        return self.screening.data

    @property
    def table_rows(self) -> Ints:
        """The table's row, from 0, behind each row of `data`."""
        return self.prepared.rows[self.screening.rows]

    @property
    def validation(self) -> CrossValidation:
        return self.tested[0].validation

    @property
    def scores(self) -> tuple[Score, ...]:
        return tuple(tested.score for tested in self.tested)

    @property
    def rows(self) -> int:
        return self.table.n_rows

    @property
    def rows_used(self) -> int:
        return self.prepared.dataset.n_rows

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
        return self.tested[0].score

    @property
    def leaking(self) -> tuple[str, ...]:
        return self.screening.leaking

    @property
    def positive(self) -> int:
        """The position of the class that a threshold is about, or 0 for a number."""
        rule = self.setup.stakes or self.setup.threshold
        if rule is None or self.classes is None:
            return rarest_class(self.data) if self.classes else 0
        return self.classes.index(rule.label)

    @cached_property
    def decision(self) -> Decision | None:
        return make_decision(self.validation, self.setup.stakes) if self.setup.stakes else None

    @property
    def threshold(self) -> Threshold | None:
        """The one that the user set, or that follows from their costs."""
        decision = self.decision
        if decision and decision.stakes.budget is None and len(self.classes or ()) == 2:
            return Threshold(decision.stakes.label, decision.threshold)
        return self.setup.threshold

    @property
    def kinds(self) -> tuple[KindResult, ...]:
        """Those of the mix; none for a plain ensemble."""
        return self.tested[0].kinds

    @cached_property
    def curve(self) -> SizeCurve:
        return size_curve(self.tested[0].ensemble)

    @cached_property
    def residuals(self) -> Residuals:
        return held_out_residuals(self.validation)

    @cached_property
    def ranks_first(self) -> bool:
        """Whether to lead with how well the rows of the rarer of two classes are ranked."""
        if len(self.classes or ()) != 2 or not self.tested[0].measures["auc"].low > 0.5:
            return False
        is_hidden = has_rare_class(self.data, LESS_COMMON) and not self.headline.lead.low > 0
        return bool(has_rare_class(self.data) or is_hidden)

    @cached_property
    def is_skewed(self) -> bool:
        return self.classes is None and bool(
            abs(stats.skew(self.data.y / self.data.y.std())) > SKEWED
        )

    def leading(self, validation: CrossValidation) -> tuple[Estimate, str]:
        """A result in the measure that leads the verdict, and as text."""
        if self.ranks_first:
            area = measured(validation, "auc")
            return area, f"{area.mean:.3f}"
        return validation.score, score_text(validation.score.mean, self.task)

    def beside_headline(self, **differences: object) -> Score | None:
        """The score whose scenario differs from the headline's in just these ways."""
        names = ("split", "without", "known_groups", "with_extremes")
        wanted = {name: getattr(self.headline, name) for name in names} | differences
        alike = (x for x in self.scores if all(getattr(x, k) == v for k, v in wanted.items()))
        return next(alike, None)
