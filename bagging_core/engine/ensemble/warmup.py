"""Compiles the kernels ahead of their first use, or loads them from Numba's cache on disk.

Each kernel has one signature, whatever the input and settings, so small jobs reach all.
"""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from bagging_core.engine.ensemble.estimators import BaggedClassifier
from bagging_core.engine.ensemble.surface import decision_surface
from bagging_core.engine.learners.boosting.estimators import BoostingClassifier
from bagging_core.engine.learners.nets.compiled import compile_descent
from bagging_core.engine.learners.standard import Standard

_X, _Y = np.arange(40.0).reshape(20, 2), np.arange(20) % 2


def compile_first_kernels() -> BaggedClassifier:
    """Growing and painting trees, which is all that the first chart needs."""
    model = BaggedClassifier(n_estimators=8, random_state=0).fit(_X, _Y)
    decision_surface(model, _X[:, 0], _X[:, 1])
    return model


def compile_all_kernels() -> None:
    """In the order in which a visitor is likely to need them."""
    compile_first_kernels().predict(np.tile(_X, (200, 1)))
    BaggedClassifier(KNeighborsClassifier(), 100, random_state=0).fit(_X, _Y).predict(_X)
    BoostingClassifier(1).fit(np.eye(2), [0, 1])
    compile_descent()
    Standard.plain_and_asinh(_X)
