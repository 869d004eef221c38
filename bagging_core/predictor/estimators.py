"""The mix as scikit-learn estimators, for raw tables."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils._param_validation import StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bagging_core.arrays import Array, Floats
from bagging_core.audit.copies import find_copies
from bagging_core.audit.preparing import prepare
from bagging_core.datasets.dataset import Dataset, Task, numeric_features
from bagging_core.engine.ensemble.checks import checked_weights
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.sampling import bag_seed
from bagging_core.evaluation.losses import METRICS, Metric
from bagging_core.evaluation.residuals import LEVEL
from bagging_core.models.mix.effort import EFFORTS, Effort
from bagging_core.models.mix.fitting import FittedFolds, fit_folds
from bagging_core.models.mix.model import Mix
from bagging_core.models.ranges import fit_ranges
from bagging_core.predictor.period import period_of, prediction_widths
from bagging_core.tables import Schema, TableSetup, read_table
from bagging_core.tables.files.frames import as_pandas, is_frame
from bagging_core.tables.table import with_free_names


class AutoBag(BaseEstimator):
    _task: ClassVar[Task]

    def __init__(
        self, effort: Effort = "normal", metric: Metric | None = None, random_state: Any = 0
    ) -> None:
        self.effort, self.metric, self.random_state = effort, metric, random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _fit(
        self,
        X: Any,
        y: Array,
        classes: tuple[str, ...] | None,
        weights: Any,
        groups: Any,
        progress: Progress,
    ) -> FittedFolds:
        self._validate_params()
        cells = self._cells(X, reset=True)
        check_consistent_length(cells, y, groups)
        rows = np.arange(len(y))
        if weights is not None:
            weights = checked_weights(weights, len(y))
            rows = rows[weights > 0]
        if len(rows) < 2:
            raise ValueError("The mix needs at least two rows, and got one sample.")
        self.schema_: Schema | None = None
        if isinstance(cells, pd.DataFrame):
            data, self.schema_ = _read(cells.iloc[rows], y[rows], self._task)
        else:
            features = numeric_features([f"x{place}" for place in range(cells.shape[1])])
            copies = find_copies(list(cells[rows].T), y[rows] + 0.0, classes is None)
            data = Dataset("X", cells[rows], y[rows], features, "y", copies=copies)
        data = replace(data, y=y[rows], classes=classes)
        if weights is not None and np.ptp(weights[rows]):
            data = replace(data, weights=weights[rows] / weights[rows].mean())
        if groups is not None:
            labels = pd.factorize(column_or_1d(groups)[rows], use_na_sentinel=False)[0]
            data = replace(data, groups=labels)
        is_seed = isinstance(self.random_state, int | np.integer)
        seed = int(self.random_state) if is_seed else bag_seed(self.random_state)
        fitted = fit_folds(data, progress, effort=self.effort, metric=self.metric, seed=seed)
        self.model_ = fitted.mix()
        self.kind_weights_ = self.model_.weights
        return fitted

    def _outputs(self, X: Any) -> Floats:
        model, matrix = self._ready(X)
        return model.outputs(matrix)

    def _ready(self, X: Any) -> tuple[Mix, Floats]:
        """The model, having read any texts, and the matrix."""
        check_is_fitted(self, "model_")
        cells = self._cells(X, reset=False)
        if self.schema_ is None:
            return self.model_, np.asarray(cells)
        table = read_table(cells)
        return self.model_.reading(self.schema_.texts(table)), self.schema_.encode(table)[0]

    def _cells(self, X: Any, reset: bool) -> Floats | pd.DataFrame:
        """Numbers as a matrix, and anything else as a frame that is read like a user's table."""
        if isinstance(X, list | tuple):
            # NumPy would turn the numbers of a mixed row into text.
            X = np.array(X, object)
        elif hasattr(X, "columns") and is_frame(X):
            X = as_pandas(X)
        if isinstance(X, np.ndarray) and X.dtype.kind in "OUSM" and X.ndim == 2:
            frame = pd.DataFrame(X).infer_objects()
        else:
            frame = X if isinstance(X, pd.DataFrame) else None
        if reset:
            is_raw = frame is not None and not all(map(pd.api.types.is_numeric_dtype, frame.dtypes))
        else:
            is_raw = self.schema_ is not None
        if not is_raw:
            return validate_data(
                self, X, reset=reset, dtype=np.float64, order="C", ensure_all_finite="allow-nan"
            )
        if frame is None:
            frame = pd.DataFrame(check_array(X, dtype=None, ensure_all_finite=False))
        validate_data(self, X, reset=reset, skip_check_array=True)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(frame.shape[1])])
        return frame.set_axis(names, axis=1)


class AutoBagClassifier(ClassifierMixin, AutoBag):
    """Several kinds of learner, bagged and weighted by their out-of-bag loss.

    `effort` is "quick", "normal" or "thorough", and `metric` is "brier" (None) or "log_loss".
    """

    _task = "classification"
    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "effort": [StrOptions(set(EFFORTS))],
        "metric": [StrOptions(set(METRICS["classification"])), None],
        "random_state": ["random_state"],
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        progress: Progress = silent,
    ) -> Self:
        """`X` may have labels, dates, text and gaps. Rows of one of the `groups` stay together."""
        y = _target(self, y)
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs at least two classes, and y has one class.")
        self._fit(X, positions, tuple(map(str, self.classes_)), sample_weight, groups, progress)
        return self

    def predict_proba(self, X: Any) -> Floats:
        return self._outputs(X)

    def predict(self, X: Any) -> Array:
        likeliest = self._outputs(X).argmax(axis=1)
        return self.classes_[likeliest]


class AutoBagRegressor(RegressorMixin, AutoBag):
    """Several kinds of learner, bagged and weighted by their out-of-bag loss.

    `effort` is "quick", "normal" or "thorough", and `metric` is "rmse" (None) or "mae".
    """

    _task = "regression"
    _parameter_constraints: ClassVar[dict[str, Any]] = AutoBagClassifier._parameter_constraints | {
        "metric": [StrOptions(set(METRICS["regression"])), None]
    }

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        progress: Progress = silent,
    ) -> Self:
        """`X` may have labels, dates, text and gaps. Rows of one of the `groups` stay together."""
        y = _target(self, y).astype(np.float64)
        fitted = self._fit(X, y, None, sample_weight, groups, progress)
        validation = fitted.validated(with_kinds=False).validation
        self.widths_ = prediction_widths(validation)
        self.period_ = period_of(validation)
        self.ranges_ = fit_ranges(fitted.data)
        return self

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)[:, 0]

    def predict_interval(self, X: Any, level: float = LEVEL) -> Floats:
        """Rows × 2: the ends between which this share of the true values should lie.

        They move apart for a row outside the range or the dates of the training rows.
        """
        model, matrix = self._ready(X)
        predicted = model.outputs(matrix)[:, 0]
        halves = self.widths_.at(predicted, level)
        wider = halves
        if self.period_ and self.schema_:
            wider = halves * self.period_.stretch(self.period_.moments(self.schema_, matrix))
        wider = wider + self.ranges_.added_widths(matrix, model, predicted, wider, level)
        return np.column_stack(self.widths_.interval(predicted, level, wider - halves))


def _target(estimator: AutoBag, y: Any) -> Array:
    return validate_data(estimator, y=y, y_numeric=estimator._task == "regression")


def _read(frame: pd.DataFrame, y: Array, task: Task) -> tuple[Dataset, Schema]:
    """As `analyze` reads a table, but with every row, and no column set aside as the groups."""
    target = with_free_names({"target": y}, tuple(frame.columns))
    setup = TableSetup(frame.shape[1] + 1, task, keep_codes=True, group=False)
    prepared = prepare(read_table(frame.assign(**target)), setup)
    return prepared.dataset, prepared.schema
