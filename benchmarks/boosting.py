"""One boosted model against scikit-learn's histogram boosting and LightGBM, on one core."""

import time

import lightgbm
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from bagging_core import BoostingClassifier, BoostingRegressor
from benchmarks import harness

ROUNDS, LEAVES, COLUMNS, TEST_ROWS, TARGET = 100, 24, 20, 5_000, 2
# Rows, and classes or 0 for a number.
CASES = ((500, 0), (5_000, 0), (5_000, 2), (5_000, 6), (100_000, 2))


def run(options: harness.Options) -> None:
    harness.heading(f"Fitting {ROUNDS} rounds of {LEAVES} leaves, in processor time")
    for n_rows, n_classes in CASES:
        size = n_rows + TEST_ROWS
        if n_classes:
            X, y = make_classification(
                size, COLUMNS, n_informative=10, n_classes=n_classes, random_state=0
            )
            kinds = BoostingClassifier, HistGradientBoostingClassifier, lightgbm.LGBMClassifier
        else:
            X, y = make_friedman1(size, COLUMNS, noise=1, random_state=0)
            kinds = BoostingRegressor, HistGradientBoostingRegressor, lightgbm.LGBMRegressor
        models = {
            "ours": kinds[0](ROUNDS, max_leaves=LEAVES, random_state=0),
            "scikit-learn": kinds[1](max_iter=ROUNDS, max_leaf_nodes=LEAVES, early_stopping=False),
            "LightGBM": kinds[2](n_estimators=ROUNDS, num_leaves=LEAVES, n_jobs=1, verbose=-1),
        }
        models["ours"].fit(X[:50], y[:50])
        times, scores = {}, {}
        for name, model in models.items():
            with threadpool_limits(1):
                start = time.process_time()
                model.fit(X[:n_rows], y[:n_rows])
                times[name] = time.process_time() - start
                scores[name] = model.score(X[n_rows:], y[n_rows:])
        work = f"{n_rows:,} x {COLUMNS}, " + (f"{n_classes} classes" if n_classes else "a number")
        for peer in list(models)[1:]:
            both = scores["ours"], scores[peer]
            harness.compare(work, times["ours"], peer, times[peer], TARGET, both)
    harness.say(
        "\nOther settings are each library's defaults. Ours finds its splits on half of the rows "
        "and between 32 bins, and grows one tree a round where the peers grow one for each class."
    )
