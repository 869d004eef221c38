"""Each library's bagged trees at the same settings: grown in full, on every core."""

import copy
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor
from bagging_core.arrays import Array, Floats
from benchmarks.shapes import Case

CORES = os.cpu_count() or 1
LIGHTGBM_MAX_LEAVES = 131_072


@dataclass(frozen=True)
class Fitted:
    # Class positions or numbers.
    predict: Callable[[Any], Array]
    # Puts rows into the library's own input form, outside the timing.
    convert: Callable[[Floats], Any] = np.asarray
    model: Any = None


# Fits so many members. The last argument is the most leaves that one of our trees needed.
Fit = Callable[[Case, int, int], Fitted]


def _bagging(kinds: tuple[Any, Any], case: Case, members: int) -> Fitted:
    tree = DecisionTreeClassifier if case.has_classes else DecisionTreeRegressor
    model = kinds[not case.has_classes](
        tree(max_features=case.split_features),
        members,
        max_samples=case.bag or 1.0,
        n_jobs=CORES,
        random_state=0,
    ).fit(case.X, case.y)
    return Fitted(model.predict, model=model)


def ours(case: Case, members: int, leaves: int = 0) -> Fitted:
    return _bagging((BaggedClassifier, BaggedRegressor), case, members)


def first_members(fitted: Fitted, members: int) -> Fitted:
    """Our ensemble as it would be with fewer members."""
    model = copy.copy(fitted.model)
    model.committee_ = model.committee_.only(range(members))
    return Fitted(model.predict, model=model)


def scikit_learn(case: Case, members: int, leaves: int = 0) -> Fitted:
    return _bagging((BaggingClassifier, BaggingRegressor), case, members)


def intelex(case: Case, members: int, leaves: int) -> Fitted:
    from sklearnex.ensemble import RandomForestClassifier, RandomForestRegressor

    model = (RandomForestClassifier if case.has_classes else RandomForestRegressor)(
        members,
        max_features=case.split_features,
        max_samples=case.bag,
        n_jobs=CORES,
        random_state=0,
    )
    return Fitted(model.fit(case.X, case.y).predict)


def lightgbm(case: Case, members: int, leaves: int) -> Fitted:
    import lightgbm

    n_rows, n_columns = case.X.shape
    n_classes = int(case.y.max()) + 1 if case.has_classes else 0
    settings = {
        "boosting": "rf",
        "objective": {0: "regression", 2: "binary"}.get(n_classes, "multiclass"),
        "num_class": n_classes if n_classes > 2 else 1,
        # It draws without replacement, so it gets as many rows as a bootstrap has distinct ones.
        "bagging_fraction": 1 - math.exp(-(case.bag or n_rows) / n_rows),
        "bagging_freq": 1,
        "feature_fraction_bynode": _split_features(case) / n_columns,
        "num_leaves": min(max(2, leaves), LIGHTGBM_MAX_LEAVES),
        "min_data_in_leaf": 1,
        "min_data_in_bin": 1,
        "num_threads": CORES,
        "seed": 0,
        "verbose": -1,
    }
    model = lightgbm.train(settings, lightgbm.Dataset(case.X, case.y), members)
    # It answers one row sooner without its threads.
    return Fitted(lambda X: _decide(model.predict(X, num_threads=min(len(X), CORES)), case))


def ydf(case: Case, members: int, leaves: int) -> Fitted:
    import ydf

    ydf.verbose(0)
    model = ydf.RandomForestLearner(
        label="y",
        task=ydf.Task.CLASSIFICATION if case.has_classes else ydf.Task.REGRESSION,
        num_trees=members,
        max_depth=-1,
        min_examples=1,
        num_candidate_attributes=_split_features(case),
        bootstrap_size_ratio=(case.bag or len(case.X)) / len(case.X),
        winner_take_all=False,
        compute_oob_performances=False,
        num_threads=CORES,
    ).train({"X": case.X, "y": case.y})
    if not case.has_classes:
        return Fitted(model.predict, lambda X: {"X": X})
    labels = np.array(model.label_classes(), dtype=int)
    return Fitted(lambda X: labels[_decide(model.predict(X), case)], lambda X: {"X": X})


def installed_peers() -> dict[str, Fit]:
    """scikit-learn-intelex exists only for x86, so a peer may be absent."""
    peers = {
        "sklearnex": ("intelex", intelex),
        "lightgbm": ("LightGBM", lightgbm),
        "ydf": ("YDF", ydf),
    }
    return dict(peer for module, peer in peers.items() if find_spec(module))


def _split_features(case: Case) -> int:
    return math.isqrt(case.X.shape[1]) if case.split_features else case.X.shape[1]


def _decide(outputs: Floats, case: Case) -> Array:
    if not case.has_classes:
        return outputs
    return outputs.argmax(axis=1) if outputs.ndim == 2 else (outputs > 0.5).astype(int)
