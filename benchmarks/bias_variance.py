"""The bias and variance of 100 trees over 100 rounds, against mlxtend."""

from mlxtend.evaluate import bias_variance_decomp
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor
from sklearn.model_selection import train_test_split

from bagging_core import BaggedRegressor, bias_variance
from benchmarks import harness


def run(options: harness.Options) -> None:
    harness.heading("Bias and variance (the score is the mean squared error)")
    X_train, X_test, y_train, y_test = train_test_split(
        *make_friedman1(500, noise=1, random_state=1), random_state=1
    )
    rows = X_train, y_train, X_test, y_test
    bagging = BaggingRegressor(n_estimators=100, n_jobs=-1)
    bagging.fit(X_train, y_train)
    timings = harness.race(
        {
            "ours": lambda: bias_variance(BaggedRegressor(), *rows, 100, random_state=0).error,
            "theirs": lambda: bias_variance_decomp(bagging, *rows, "mse", 100, random_seed=0)[0],
        },
        patience=3,
    )
    ours, theirs = timings.values()
    work = "100 rounds of 100 trees, 375 x 10"
    harness.compare(work, ours.seconds, "mlxtend", theirs.seconds, 50, (ours.result, theirs.result))
