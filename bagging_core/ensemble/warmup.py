"""Compiles the kernels ahead of the first real fit."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from bagging_core.ensemble.classifier import BaggedClassifier
from bagging_core.ensemble.surface import decision_surface
from bagging_core.learners.boosting.estimators import BoostingClassifier
from bagging_core.learners.nets.compiled import compile_descent


def compile_kernels() -> None:
    """Compile the kernels that the first page needs, or load them from Numba's cache on disk.

    Each kernel has one signature, whatever the input and settings, so small jobs reach all.
    """
    X, y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2
    model = BaggedClassifier(n_estimators=3, voting="weighted", oob_score=True, random_state=0)
    model.fit(X, y).predict(np.tile(X, (500, 1)))
    decision_surface(model, X[:, 0], X[:, 1])
    BaggedClassifier(KNeighborsClassifier(), 100, random_state=0).fit(X, y).predict(X)


def compile_all_kernels() -> None:
    """Also those that are otherwise compiled when they are first used."""
    compile_kernels()
    BoostingClassifier(1).fit(np.eye(2), [0, 1])
    compile_descent()
