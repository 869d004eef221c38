"""Fits and predicts with random values of every parameter, on awkward tables.

Run as `python -m tests.support.settings_sweep FIRST LAST`, with NUMBA_BOUNDSCHECK=1 and a cache
folder of its own. Each case must work, or be refused with its cause.
"""

import re
import sys
import warnings

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, InputError, decision_surface
from bagging_core.engine.sampling.streams import tally

SIZES = [1, 1, 1, 1, 0, 1e-300, 1e-130, 1e130, 1e307]
TREE = {
    "max_depth": [None, None, None, 1, 2, 6, 10**30],
    "max_features": [None, None, "sqrt", "log2", 1, 0.5, 10**30],
    "min_samples_leaf": [1, 1, 1, 1, 3, 0.2, 10**30],
    "min_samples_split": [2, 2, 2, 2, 9, 1.0, 10**30],
}
ENSEMBLE = {
    "n_estimators": [1, 2, 9, 40],
    "max_samples": [1.0, 1.0, None, 0.5, 1, 7, 3000],
    "max_features": [1.0, 1.0, 0.4, 1, 5],
    "bootstrap": [True, True, True, False],
    "bootstrap_features": [False, False, True],
    "oob_score": [False, True],
    "balanced": [False] * 5 + [True],
    "voting": ["average"] * 4 + ["weighted", "majority", "median"],
    "n_jobs": [1, 2, None],
    "random_state": [0, 1, 2],
}


def random_case(seed):
    generator = np.random.default_rng(seed)

    def pick(*values):
        return values[generator.integers(len(values))]

    def picks(choices):
        return {name: pick(*values) for name, values in choices.items()}

    n_rows, n_features = pick(1, 2, 17, 120, 1500), pick(1, 2, 2, 9, 33)
    levels = generator.choice([1, 2, 7, 300, 10**6], n_features)
    X = (generator.integers(0, levels, (n_rows, n_features)) / levels - 0.5) * pick(
        1, 1e-310, 1e308
    )
    X[generator.random(X.shape) < pick(0, 0, 0.1, 0.9)] = np.nan
    has_classes = pick(True, False)
    if has_classes:
        y = generator.integers(0, pick(1, 2, 2, 3, 4, 40), n_rows)
    else:
        y = generator.normal(size=n_rows).round(pick(0, 9)) * pick(*SIZES)
    # One member in ten is of the wrong kind.
    if has_classes == (generator.random() > 0.1):
        tree = DecisionTreeClassifier(criterion=pick("gini", "entropy", "log_loss"), **picks(TREE))
        member = pick(*[tree] * 9, KNeighborsClassifier(pick(1, 5, 200)))
    else:
        tree = DecisionTreeRegressor(criterion=pick(*["squared_error"] * 9, "gini"), **picks(TREE))
        member = pick(*[tree] * 9, KNeighborsRegressor(pick(1, 5, 200)))
    model = (BaggedClassifier if has_classes else BaggedRegressor)(member, **picks(ENSEMBLE))
    assert set(model.get_params(deep=False)) == {"estimator", *ENSEMBLE}
    weights = generator.integers(0, 3, n_rows) * pick(1, 1e307)
    groups = generator.integers(0, pick(1, 5, 100), n_rows)
    extras = {"sample_weight": pick(None, None, weights), "groups": pick(None, None, groups)}
    return model, X, y, extras, X[generator.integers(0, n_rows, pick(1, 33, 700, 2500))]


def works(seed):
    model, X, y, extras, probes = random_case(seed)
    try:
        outputs = getattr(model.fit(X, y, **extras), "predict_proba", model.predict)(probes)
    except ValueError as error:
        is_expected = re.search("'(criterion|voting)' par|NaN", str(error))
        assert is_expected or isinstance(error, InputError)
        return False
    assert is_classifier(model) == is_classifier(model.estimator)
    if is_classifier(model):
        np.testing.assert_allclose(outputs.sum(axis=1), 1)
    elif np.abs(y).max() < 1e300:
        slack = 1e-9 * np.abs(y).max()
        assert y.min() - slack <= outputs.min() and outputs.max() <= y.max() + slack
    if X.shape[1] == 2:
        decision_surface(model, *np.nan_to_num(probes[:20].T))
    return True


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with pytest.raises(IndexError):
        tally(np.array([[3]]), 3)
    for seed in range(*map(int, sys.argv[1:])):
        print(seed, end=" ", flush=True)
        print("works" if works(seed) else "refused")
