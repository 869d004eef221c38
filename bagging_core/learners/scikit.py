"""Any scikit-learn estimator as a member, fitted on really repeated rows."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.jobs import chunks, run_batches
from bagging_core.learners.seam import Matrix, Members, Training
from bagging_core.sampling import Bags

BATCHES = 32


@dataclass(frozen=True)
class ScikitFamily:
    estimator: Any

    def fit(self, training: Training) -> "ScikitMembers":
        bags = training.bags
        everyone = range(bags.n_members)
        work = partial(self._fit_batch, training.X, training.y, training.n_classes, bags)
        batches = chunks(everyone, bags.n_members // BATCHES)
        fitted = run_batches(work, batches, training.n_jobs, training.progress)
        estimators = [estimator for batch in fitted for estimator in batch]
        return ScikitMembers(estimators, bags.features(everyone), training.n_classes)

    def _fit_batch(
        self, X: Matrix, y: Floats, n_classes: int, bags: Bags, members: range
    ) -> list[Any]:
        seeded = [name for name in self.estimator.get_params() if name.endswith("random_state")]
        fitted = []
        seeds = bags.learner_seeds(members) >> np.uint64(33)
        for member, features, seed in zip(members, bags.features(members), seeds, strict=True):
            rows = bags.draws(member)
            if n_classes and np.ptp(y[rows]) == 0:
                # Many classifiers refuse a single class. Such a bag can only vote for it.
                estimator = DummyClassifier()
            else:
                estimator = clone(self.estimator).set_params(**dict.fromkeys(seeded, int(seed)))
                if (getattr(estimator, "n_neighbors", None) or 0) > len(rows):
                    estimator.set_params(n_neighbors=len(rows))
            fitted.append(estimator.fit(X[rows][:, features], y[rows]))
        return fitted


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
        for place, member in enumerate(members):
            rows = np.arange(len(total)) if mask is None else np.flatnonzero(mask[place])
            if not len(rows):
                continue
            estimator, weight = self.estimators[member], weights[place]
            seen = (X if mask is None else X[rows])[:, self.features[member]]
            if not self.n_classes:
                total[rows, 0] += weight * np.ravel(estimator.predict(seen))
            elif hard or not hasattr(estimator, "predict_proba"):
                total[rows, estimator.predict(seen)] += weight
            else:
                # A bag may lack some classes, so a member's columns are placed by its own list.
                total[np.ix_(rows, estimator.classes_)] += weight * estimator.predict_proba(seen)
