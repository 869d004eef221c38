"""Which family fits the estimator that a user passes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse

from bagging_core.engine.learners.protocol import Family, Matrix, Members, Training
from bagging_core.engine.learners.scikit import ScikitFamily
from bagging_core.engine.learners.shortcuts.neighbours import NeighboursFamily
from bagging_core.engine.learners.shortcuts.solving import LinearFamily
from bagging_core.engine.learners.shortcuts.svm import SvmFamily
from bagging_core.engine.learners.standalone import Standalone
from bagging_core.engine.learners.trees.family import TreeFamily

SHORTCUTS = (LinearFamily, SvmFamily, NeighboursFamily)


def needs_numbers(estimator: Any) -> bool:
    """Any other member may encode text itself."""
    return TreeFamily.supports(estimator) or _is_standalone(estimator)


def family_of(estimator: Any, X: Matrix) -> Family:
    # Sorting every column of a sparse table would make it dense.
    if TreeFamily.supports(estimator) and not issparse(X):
        return TreeFamily(estimator)
    if _is_standalone(estimator):
        return estimator.family(estimator)
    return ShortcutFamily(estimator)


def _is_standalone(estimator: Any) -> bool:
    """A user's subclass is not, since it may fit in a way of its own."""
    return isinstance(estimator, Standalone) and estimator.__module__.startswith(__package__)


@dataclass(frozen=True)
class ShortcutFamily:
    """scikit-learn's results, by a shortcut where the settings and the bags allow one."""

    estimator: Any

    def fit(self, training: Training) -> Members:
        is_plain = isinstance(training.X, np.ndarray) and training.X.dtype == np.float64
        for shortcut in SHORTCUTS if is_plain else ():
            if shortcut.supports(self.estimator, training):
                return shortcut(self.estimator).fit(training)
        return ScikitFamily(self.estimator).fit(training)
