"""Scores on one split into training and test rows, as the live pages show them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Floats
from bagging_core.datasets.dataset import Dataset, bag_units
from bagging_core.evaluation.folds import holdout
from bagging_core.evaluation.intervals import clustered_margin
from bagging_core.evaluation.losses import error_curve, row_errors, score

# Live pages work on this many rows of a larger table, and say so.
MAX_LIVE_ROWS = 20_000
CURVE_POINTS = 30


@dataclass(frozen=True, eq=False)
class HoldoutScore:
    """A model's result on some rows. `score` is accuracy or R², and NaN where there is none."""

    rows: Dataset
    score: float
    # At each ensemble size, the error rate or the mean squared error.
    curve: Floats
    # Each row's error under the whole ensemble.
    errors: Floats

    @property
    def margin(self) -> float:
        """Half the width of the score's 95% interval."""
        return self._margin(self.errors)

    def gain_over(self, other: "HoldoutScore") -> tuple[float, bool]:
        """The rise in score on the same rows, and whether it is beyond chance."""
        rise = self.score - other.score
        return rise, abs(rise) > self._margin(other.errors - self.errors)

    def _margin(self, errors: Floats) -> float:
        scale = self.rows.y.var() if self.rows.classes is None else 1.0
        return clustered_margin(errors, bag_units(self.rows)) / scale if scale else np.nan


def score_stages(stages: Iterable[Floats], rows: Dataset) -> HoldoutScore:
    curve, outputs = error_curve(stages, rows.y, rows.task)
    errors = row_errors(outputs, rows.y, rows.task)
    return HoldoutScore(rows, score(outputs, rows.y, rows.task), curve, errors)


def growing_sizes(n_members: int, count: int) -> list[int]:
    """About `count` ensemble sizes up to `n_members`, evenly spaced on a logarithmic axis."""
    return np.unique(np.geomspace(1, n_members, count).round().astype(int)).tolist()


def live_split(data: Dataset) -> tuple[Dataset, Dataset]:
    """The training and test rows of the live pages."""
    share = min(1, MAX_LIVE_ROWS / data.n_rows)
    training, test = (data.take(x).thinned(max(1, round(share * len(x)))) for x in holdout(data))
    return training, test
