"""The two estimators: scikit-learn's conventions around bags, members and a vote."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_classifier
from sklearn.metrics import r2_score
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils._param_validation import HasMethods, Interval, RealNotInt, StrOptions
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

from bagging_core.arrays import Array, Floats, Ints
from bagging_core.engine.ensemble.checks import (
    check_member,
    checked_weights,
    explaining_keywords,
    has_text,
    refuse_keyword,
    refuse_values,
)
from bagging_core.engine.ensemble.committee import VOTING_RULES, Committee, decide
from bagging_core.engine.ensemble.forests import feature_importances, random_forest
from bagging_core.engine.ensemble.out_of_bag import FOLDS, measure_skill, shortfall
from bagging_core.engine.jobs import Progress, silent
from bagging_core.engine.learners.families import fit_members, needs_numbers
from bagging_core.engine.learners.protocol import Matrix, Members, Training
from bagging_core.engine.sampling import Bags, bag_seed, resolve_size
from bagging_core.errors import InputError

_COUNT_OR_SHARE = [
    Interval(Integral, 1, None, closed="left"),
    Interval(RealNotInt, 0, 1, closed="right"),
]


class BaggedEstimator(BaseEstimator, ABC):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "estimator": [HasMethods(["fit", "predict"]), None],
        "n_estimators": [Interval(Integral, 1, None, closed="left")],
        "max_samples": [*_COUNT_OR_SHARE, None],
        "max_features": _COUNT_OR_SHARE,
        "bootstrap": ["boolean"],
        "bootstrap_features": ["boolean"],
        "oob_score": ["boolean"],
        "balanced": ["boolean"],
        "n_jobs": [Integral, None],
        "random_state": ["random_state"],
    }
    _full_tree: ClassVar[Any]

    @explaining_keywords
    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 100,
        *,
        max_samples: float | None = 1.0,
        max_features: float = 1.0,
        bootstrap: bool = True,
        bootstrap_features: bool = False,
        oob_score: bool = False,
        voting: str = "average",
        balanced: bool = False,
        n_jobs: int | None = -1,
        random_state: Any = None,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.max_samples = max_samples
        self.max_features = max_features
        self.bootstrap = bootstrap
        self.bootstrap_features = bootstrap_features
        self.oob_score = oob_score
        self.voting = voting
        self.balanced = balanced
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        progress: Progress = silent,
    ) -> Self:
        """Fit every member on its bag.

        `sample_weight` sets each row's relative chance of being drawn. Rows that share a label in
        `groups` enter a bag, or stay out of it, together. `progress` is told the share done.
        """
        # A fit that fails must not leave the old members to read the new table's columns.
        self._forget("")
        refuse_values(self)
        self._validate_params()
        self.estimator_ = copy.copy(self._learner())
        check_member(self.estimator_, self)
        self._passes_text = not needs_numbers(self.estimator_) and has_text(X)
        # Missing values are for the learner to accept or refuse: it may be a pipeline that imputes.
        finite = False if self._passes_text else "allow-nan"
        rules = {"y_numeric": not is_classifier(self), "ensure_all_finite": finite}
        cells, y = validate_data(self, X, y, **rules, **self._input_rules())
        X, (y, n_classes) = self._as_members_see(X, cells), self._encode(y)
        self.bags_ = self._bags(X, y, n_classes, sample_weight, groups)
        training = Training(X, y, n_classes, self.bags_, self.n_jobs, progress)
        self._set_committee(fit_members(self.estimator_, training), X, y)
        return self

    def set_params(self, **parameters: Any) -> Self:
        has_member = parameters.get("estimator", self.estimator) is not None
        for name, value in parameters.items():
            if name.partition("__")[0] not in self._parameter_constraints:
                refuse_keyword(self, name, value)
            elif name.startswith("estimator__") and not has_member:
                refuse_keyword(self, name.removeprefix("estimator__"), value)
        return super().set_params(**parameters)

    def to_sklearn(self) -> Any:
        """The same trees as a fitted `RandomForestClassifier` or `RandomForestRegressor`.

        It rounds features to float32, so a value that close to a threshold may go the other way.
        """
        return random_forest(self)

    def revote(self, voting: str, X: Matrix, y: Array) -> Self:
        """The same members under another rule. `X` and `y` are what they were fitted on."""
        other = copy.copy(self).set_params(voting=voting)
        other._validate_params()
        other._set_committee(self.committee_.members, X, self._encode(y)[0])
        return other

    def training_stages(
        self, X: Matrix, sizes: Sequence[int], out_of_bag: bool = True
    ) -> Iterator[Floats]:
        """Outputs on the training rows, by ensemble size, with weights that they did not set."""
        voters = self.bags_.left_out if out_of_bag else None
        if self.skill_ is None:
            yield from self.committee_.stages(X, sizes, voters)
            return
        skill = self.skill_

        def stages_of(fold: int, rows: Ints) -> Iterator[Floats]:
            committee = replace(self.committee_, weights=skill.weights(without_fold=fold))
            own = _safe_indexing(X, rows)
            if voters is None:
                return committee.stages(own, sizes)
            return committee.stages(own, sizes, lambda members: voters(members)[:, rows])

        fold_rows = [np.flatnonzero(skill.fold_of == fold) for fold in range(FOLDS)]
        fold_stages = [stages_of(fold, rows) for fold, rows in enumerate(fold_rows) if len(rows)]
        original_order = np.argsort(np.concatenate(fold_rows))
        for outputs in zip(*fold_stages, strict=True):
            yield np.vstack(outputs)[original_order]

    @property
    def estimators_samples_(self) -> list[Ints]:
        """Each member's rows, in the order of drawing."""
        return [self.bags_.draws(member) for member in range(self.bags_.n_members)]

    @property
    def estimators_features_(self) -> list[Ints]:
        return list(self.bags_.features(range(self.bags_.n_members)))

    @property
    def estimator_weights_(self) -> Floats:
        return self.committee_.weights / self.committee_.weights.sum()

    @property
    def feature_importances_(self) -> Floats:
        """For trees: each feature's mean share of the fall in impurity, as in scikit-learn."""
        return feature_importances(self)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "committee_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        learner = get_tags(self._learner()).input_tags
        tags.input_tags.allow_nan, tags.input_tags.sparse = learner.allow_nan, learner.sparse
        return tags

    @abstractmethod
    def _encode(self, y: Array) -> tuple[Array, int]:
        """The target as the members see it, and its number of classes."""

    @abstractmethod
    def _keep_out_of_bag(
        self, outputs: Floats, y: Array, scored: Ints, weights: Floats | None
    ) -> None:
        """Set the public out-of-bag attributes."""

    def _learner(self) -> Any:
        return self._full_tree() if self.estimator is None else self.estimator

    def _input_rules(self) -> dict[str, Any]:
        return {"accept_sparse": "csr", "dtype": object if self._passes_text else np.float64}

    def _as_members_see(self, X: Any, cells: Matrix) -> Matrix:
        """A frame with text keeps its names and types, unless a member may get a column twice."""
        is_kept = self._passes_text and isinstance(X, pd.DataFrame) and not self.bootstrap_features
        return X if is_kept else cells

    def _forget(self, prefix: str) -> None:
        for name in [name for name in vars(self) if name.startswith(prefix) and name[-1] == "_"]:
            delattr(self, name)

    def _outputs(self, X: Any) -> Floats:
        if not self._is_ready_for(X):
            check_is_fitted(self)
            # The members refuse the values that they cannot take, as they read them.
            rules = {"ensure_all_finite": False, **self._input_rules()}
            X = self._as_members_see(X, validate_data(self, X, reset=False, **rules))
        if self.committee_.n_jobs == self.n_jobs:
            return self.committee_.outputs(X)
        return replace(self.committee_, n_jobs=self.n_jobs).outputs(X)

    def _is_ready_for(self, X: Any) -> bool:
        """Whether `validate_data`, which takes longer than predicting a row, would pass X as is."""
        return (
            type(X) is np.ndarray
            and X.dtype == np.float64
            and hasattr(self, "committee_")
            and not hasattr(self, "feature_names_in_")
            and X.shape[1:] == (self.n_features_in_,)
            and len(X) > 0
        )

    def _bags(self, X: Matrix, y: Array, n_classes: int, sample_weight: Any, groups: Any) -> Bags:
        n_rows, n_features = X.shape
        if self.balanced and not n_classes:
            raise InputError("Balanced bags need classes; this target is a number.")
        if sample_weight is not None:
            sample_weight = checked_weights(sample_weight, n_rows)
            if not self.bootstrap:
                raise InputError("sample_weight is a chance of being drawn: set bootstrap=True.")
        full_size = n_rows
        if self.balanced:
            # At 100% it draws from each class as many rows as the smallest one has.
            sizes = np.bincount(y if sample_weight is None else y[sample_weight > 0])
            full_size = int(np.count_nonzero(sizes) * sizes[sizes > 0].min())
        size = resolve_size(self.max_samples or 1.0, full_size)
        if size > full_size and not self.bootstrap:
            raise InputError(
                f"Without replacement a bag holds at most {full_size} rows; max_samples is {size}."
            )
        subspace = resolve_size(self.max_features, n_features)
        if subspace > n_features and not self.bootstrap_features:
            raise InputError(f"max_features is {subspace}, but there are {n_features} features.")
        if groups is not None:
            check_consistent_length(y, groups)
            groups = np.unique(column_or_1d(groups), return_inverse=True)[1]
        return Bags(
            n_rows,
            n_features,
            int(self.n_estimators),
            size,
            replace=bool(self.bootstrap),
            seed=bag_seed(self.random_state),
            subspace=subspace,
            replace_features=bool(self.bootstrap_features),
            groups=groups,
            strata=y if self.balanced else None,
            chances=sample_weight,
        )

    def _set_committee(self, members: Members, X: Matrix, y: Array) -> None:
        """Put the members under the voting rule, and score them out of bag if asked."""
        n_members = members.n_members
        self.skill_ = (
            measure_skill(members, self.bags_, X, y) if self.voting == "weighted" else None
        )
        weights = np.ones(n_members) if self.skill_ is None else self.skill_.weights()
        self.committee_ = Committee(members, self.voting, weights, range(n_members), self.n_jobs)
        self._forget("oob_")
        if self.oob_score:
            outputs = next(self.training_stages(X, [n_members]))
            is_left_out, rows = ~np.isnan(outputs[:, 0]), self.bags_.drawable
            if cause := shortfall(self.bags_, is_left_out):
                raise InputError(f"There is no out-of-bag score. {cause}")
            scored, chances = rows[is_left_out[rows]], self.bags_.chances
            self.oob_unscored_ = len(rows) - len(scored)
            self._keep_out_of_bag(outputs, y, scored, None if chances is None else chances[scored])


class BaggedClassifier(ClassifierMixin, BaggedEstimator):
    """An ensemble of classifiers, each fitted on its own bag of rows and features.

    It takes the parameters of scikit-learn's `BaggingClassifier`, and two more. `voting` is
    "average" (of the members' probabilities), "majority", or "weighted" (votes count by each
    member's out-of-bag skill); a tie goes to the first of `classes_`. `balanced=True` draws
    equally from every class. `estimator=None` is a fully grown compiled tree.

    With `oob_score=True`, `oob_decision_function_` holds each training row's probabilities from
    the members that did not see it, and `oob_score_` their accuracy. Rows that are in every bag
    are NaN there, left out of the score, and counted in `oob_unscored_`.
    """

    voting_rules = VOTING_RULES["classification"]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaggedEstimator._parameter_constraints,
        "voting": [StrOptions(set(voting_rules))],
    }
    _full_tree = DecisionTreeClassifier

    def predict_proba(self, X: Any) -> Floats:
        """The mean probability of each class or, under a vote, its share of the votes."""
        return self._outputs(X)

    def predict_log_proba(self, X: Any) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._outputs(X))

    def predict(self, X: Any) -> Array:
        positions = decide(self._outputs(X), is_classification=True)
        return self.classes_[positions]

    def _encode(self, y: Array) -> tuple[Array, int]:
        check_classification_targets(y)
        self.classes_, positions = np.unique(y, return_inverse=True)
        self.n_classes_ = len(self.classes_)
        return positions, self.n_classes_

    def _keep_out_of_bag(
        self, outputs: Floats, y: Array, scored: Ints, weights: Floats | None
    ) -> None:
        self.oob_decision_function_ = outputs
        is_right = decide(outputs, is_classification=True)[scored] == y[scored]
        self.oob_score_ = float(np.average(is_right, weights=weights))


class BaggedRegressor(RegressorMixin, BaggedEstimator):
    """An ensemble of regressors, each fitted on its own bag of rows and features.

    It takes the parameters of scikit-learn's `BaggingRegressor`, and `voting`: "average",
    "median", or "weighted" (by the inverse of each member's out-of-bag squared error).
    `estimator=None` is a fully grown compiled tree.

    With `oob_score=True`, `oob_prediction_` holds each training row's prediction from the members
    that did not see it, and `oob_score_` their R². Rows that are in every bag are NaN there, left
    out of the score, and counted in `oob_unscored_`.
    """

    voting_rules = VOTING_RULES["regression"]
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        **BaggedEstimator._parameter_constraints,
        "voting": [StrOptions(set(voting_rules))],
    }
    _full_tree = DecisionTreeRegressor

    def predict(self, X: Any) -> Floats:
        return self._outputs(X)[:, 0]

    def _encode(self, y: Array) -> tuple[Array, int]:
        return np.asarray(y, dtype=np.float64), 0

    def _keep_out_of_bag(
        self, outputs: Floats, y: Array, scored: Ints, weights: Floats | None
    ) -> None:
        self.oob_prediction_ = outputs[:, 0]
        self.oob_score_ = float(r2_score(y[scored], outputs[scored, 0], sample_weight=weights))
