import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import log_loss, mean_absolute_error
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagging_core import AutoBagClassifier, AutoBagRegressor, InputError, analyze
from bagging_core.models.mix.effort import LENGTHS
from tests.engine.ensemble.test_scikit_conventions import EXPECTED_FAILURES


@parametrize_with_checks(
    [AutoBagClassifier("quick"), AutoBagRegressor("quick")],
    expected_failed_checks=lambda estimator: EXPECTED_FAILURES,
)
def test_scikit_learn_checks(estimator, check, monkeypatch):
    monkeypatch.setitem(LENGTHS, "quick", 0.15)
    check(estimator)


def customers(n_rows, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "plan": random.choice(["gold", "silver", "none at all"], n_rows),
            "age": random.normal(40, 10, n_rows).round(1),
            "born": pd.Timestamp("1980-01-01")
            + pd.to_timedelta(random.integers(0, 9000, n_rows), "D"),
            "target": random.random(n_rows) < 0.5,
        }
    )
    cost = 20 * (frame["plan"] == "gold") + frame["age"] + random.normal(0, 2, n_rows)
    frame.loc[::17, "plan"] = None
    return frame, cost


def test_raw_frames_work_in_a_search_a_pipeline_and_a_pickle():
    X, cost = customers(240)
    y = np.where(cost > 47, "high", "low")
    grid = {"autobagclassifier__metric": ["brier", "log_loss"]}
    search = GridSearchCV(make_pipeline(AutoBagClassifier("quick")), grid, cv=2).fit(X, y)
    assert search.best_score_ > 0.85
    restored = pickle.loads(pickle.dumps(search))
    np.testing.assert_array_equal(restored.predict_proba(X), search.predict_proba(X))
    assert cross_val_score(AutoBagRegressor("quick"), X.to_numpy(), cost, cv=2).min() > 0.85
    with pytest.raises(ValueError, match="feature names"):
        search.predict(X[X.columns[::-1]])


def test_it_is_the_model_that_analyze_fits():
    (X, cost), (new, _) = customers(200), customers(20, 1)
    theirs = analyze(X.assign(cost=cost), "cost", effort="quick").predict(new, level=0.8)
    model = AutoBagRegressor("quick").fit(X, cost)
    np.testing.assert_allclose(model.predict(new), theirs["prediction"])
    np.testing.assert_allclose(model.predict_interval(new, 0.8), theirs[["lower_80", "upper_80"]])


def test_no_column_is_dropped_as_a_leak():
    X, cost = customers(200)
    X["double"] = 2 * cost
    assert AutoBagRegressor("quick").fit(X[:150], cost[:150]).score(X[150:], cost[150:]) > 0.99


def test_intervals_hold_their_level():
    (X, cost), (new, truth) = customers(1500), customers(4000, 1)
    model = AutoBagRegressor("quick").fit(X, cost)
    for level in (0.5, 0.8, 0.975):
        low, high = model.predict_interval(new, level).T
        assert np.mean((low <= truth) & (truth <= high)) == pytest.approx(level, abs=0.04)
    with pytest.raises(InputError, match=r"such as 0\.8"):
        model.predict_interval(new, 80)


@pytest.mark.parametrize("n_classes", [0, 2, 3])
def test_weights_decide_between_rows_that_disagree(n_classes):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(600, 2)), np.arange(600) % max(2, n_classes)
    weights = np.where(y == 1, 4.0, 1.0)
    model = (AutoBagClassifier if n_classes else AutoBagRegressor)().fit(X, y, weights)
    found = model.predict_proba(X)[:, 1] if n_classes else model.predict(X)
    assert found.mean() == pytest.approx(np.average(y == 1, weights=weights), abs=0.03)
    for bad in (-weights, np.where(y == 1, np.nan, 1)):
        with pytest.raises(ValueError, match=r"Negative|NaN"):
            model.fit(X, y, bad)


def test_the_absolute_error_beats_scikit_learns_median_boosting():
    random = np.random.default_rng(0)
    X = random.normal(size=(3000, 3))
    y = 3 * X[:, 0] + 4 * (X[:, 1] > 0) + (random.random(3000) < 0.2) * random.exponential(20, 3000)
    models = AutoBagRegressor(metric="mae"), HistGradientBoostingRegressor(loss="absolute_error")
    ours, theirs, by_squares = (
        mean_absolute_error(y[800:], model.fit(X[:800], y[:800]).predict(X[800:]))
        for model in (*models, AutoBagRegressor("quick"))
    )
    assert ours < theirs < by_squares


def test_the_log_loss_comes_near_that_of_the_true_chances():
    random = np.random.default_rng(0)
    X = random.normal(size=(5000, 3))
    chances = 1 / (1 + np.exp(-3 * X[:, 0] * X[:, 1]))
    y = random.random(5000) < chances
    model = AutoBagClassifier(metric="log_loss").fit(X[:1000], y[:1000])
    assert log_loss(y[1000:], model.predict_proba(X[1000:])) < 1.05 * log_loss(y, chances)
