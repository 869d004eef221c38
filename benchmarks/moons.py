"""The playground's opening scene: 500 trees of 100 rows, and a 300 × 300 map of their vote."""

import numpy as np
from sklearn.datasets import make_moons
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import train_test_split

from bagging_core import BaggedClassifier, decision_surface
from benchmarks.harness import Options, compare, heading, race

TARGET = 100
SETTINGS = {"max_samples": 100, "n_jobs": -1, "random_state": 0}


def run(options: Options) -> None:
    X, _, y, _ = train_test_split(*make_moons(500, noise=0.3, random_state=42), random_state=42)
    fresh = make_moons(20_000, noise=0.3, random_state=1)
    xs, ys = np.linspace(X.min(axis=0), X.max(axis=0), 300).T

    def scene(kind: type, members: int = 500) -> object:
        model = kind(n_estimators=members, **SETTINGS).fit(X, y)
        decision_surface(model, xs, ys)
        return model

    # Loads our kernels, and starts scikit-learn's worker processes.
    scene(BaggedClassifier, 20)
    scene(BaggingClassifier, 20)
    ours, theirs = race(
        {"ours": lambda: scene(BaggedClassifier), "theirs": lambda: scene(BaggingClassifier)},
        rounds=30,
        patience=5,
    ).values()
    heading("The moons")
    scores = ours.result.score(*fresh), theirs.result.score(*fresh)
    work = "500 trees of 100 rows: fit and 300 × 300 map"
    compare(work, ours.seconds, "scikit-learn", theirs.seconds, TARGET, scores)
