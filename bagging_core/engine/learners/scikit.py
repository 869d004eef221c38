"""Any scikit-learn estimator as a member, fitted on really repeated rows."""

import copy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.jobs import chunks, run_batches
from bagging_core.engine.learners.protocol import Matrix, Members, Training
from bagging_core.engine.sampling import Bags

BATCHES = 32
# On a bag with fewer rows and cells than these, a fit is nearly all Python.
SMALL_BAG_ROWS, SMALL_BAG_CELLS = 400, 20_000


def sets_only(estimator: Any, kind: type, *names: str) -> bool:
    """Whether it is exactly of this kind, with every parameter but `names` at its default."""
    return type(estimator) is kind and all(
        name in names or np.array_equal(getattr(estimator, name), default)
        for name, default in vars(kind()).items()
    )


def sees_every_feature(bags: Bags) -> bool:
    return bags.subspace in (None, bags.n_features) and not bags.replace_features


@dataclass(frozen=True)
class ScikitFamily:
    estimator: Any

    def fit(self, training: Training) -> "ScikitMembers":
        bags = training.bags
        everyone = range(bags.n_members)
        work = partial(self.fit_batch, training.X, training.y, training.n_classes, bags)
        batches = chunks(everyone, bags.n_members // BATCHES)
        cells = bags.size * (bags.subspace or bags.n_features)
        is_small = bags.size < SMALL_BAG_ROWS and cells < SMALL_BAG_CELLS
        fitted = run_batches(work, batches, training.n_jobs, training.progress, holds_gil=is_small)
        estimators = [estimator for batch in fitted for estimator in batch]
        return ScikitMembers(estimators, bags.features(everyone), training.n_classes)

    def fit_batch(
        self, X: Matrix, y: Array, n_classes: int, bags: Bags, members: range
    ) -> list[Any]:
        blank = clone(self.estimator)
        parameters = blank.get_params()
        fitted, is_checked = [], False
        seeds = bags.learner_seeds(members) >> np.uint64(33)
        for member, features, seed in zip(members, bags.features(members), seeds, strict=True):
            rows = bags.draws(member)
            seen = _cut(X, rows, slice(None) if sees_every_feature(bags) else features)
            if n_classes and np.ptp(y[rows]) == 0:
                # Many classifiers refuse a single class. Such a bag can only vote for it.
                fitted.append(DummyClassifier().fit(seen, y[rows]))
                continue
            # A copy of a clone is a clone, without the inspection of signatures.
            estimator = copy.deepcopy(blank)
            estimator.set_params(**_own_settings(parameters, int(seed), len(rows)))
            try:
                # The members share their parameters, so one check holds for the batch.
                with config_context(skip_parameter_validation=is_checked):
                    estimator.fit(seen, y[rows])
            except ValueError as error:
                error.add_note(f"This was member {member}, whose bag has {len(rows):,} rows.")
                raise
            fitted.append(estimator)
            is_checked = True
        return fitted


def _cut(X: Matrix, rows: Ints | slice, columns: Ints | slice) -> Matrix:
    return X.iloc[rows, columns] if hasattr(X, "iloc") else X[rows][:, columns]


def _own_settings(parameters: dict[str, Any], seed: int, n_rows: int) -> dict[str, int]:
    """A member's seed, and no more neighbours than its bag has, at any depth of a pipeline."""
    settings = {}
    for path, value in parameters.items():
        name = path.rpartition("__")[2]
        if name == "random_state":
            settings[path] = seed
        elif name == "n_neighbors" and isinstance(value, int | np.integer) and value > n_rows:
            settings[path] = n_rows
    return settings


class ScikitMembers(Members):
    def __init__(self, estimators: list[Any], features: Ints, n_classes: int) -> None:
        self.estimators = estimators
        self.features = features
        self.n_members = len(estimators)
        self.n_classes = n_classes

    def add(
        self,
        total: Floats,
        X: Matrix,
        members: range,
        weights: Floats,
        hard: bool,
        mask: Bools | None = None,
    ) -> None:
        # Members that use joblib, as neighbours do, would send each prediction to a cluster.
        with parallel_config(backend="threading", n_jobs=1):
            for place, member in enumerate(members):
                rows = np.arange(len(total)) if mask is None else np.flatnonzero(mask[place])
                if len(rows):
                    seen = _cut(X, slice(None) if mask is None else rows, self.features[member])
                    self._add_one(total, rows, self.estimators[member], seen, weights[place], hard)

    def _add_one(
        self, total: Floats, rows: Ints, estimator: Any, seen: Matrix, weight: float, hard: bool
    ) -> None:
        if not self.n_classes:
            total[rows, 0] += weight * np.ravel(estimator.predict(seen))
        elif hard or not hasattr(estimator, "predict_proba"):
            total[rows, estimator.predict(seen)] += weight
        else:
            # A bag may lack some classes, so a member's columns are placed by its own list.
            total[np.ix_(rows, estimator.classes_)] += weight * estimator.predict_proba(seen)
