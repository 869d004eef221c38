import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

from bagging_core import analyze
from bagging_core.audit.shift import Profile, _chance_of, compare, profile_of
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features


def rows(n_rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "years": random.uniform(1, 10, n_rows),
            "income": random.lognormal(0, 1.5, n_rows),
            "town": random.choice(list("abcd"), n_rows, p=[0.6, 0.3, 0.08, 0.02]),
        }
    )
    frame["gappy"] = np.where(random.random(n_rows) < 0.2, np.nan, random.poisson(2, n_rows))
    return frame.assign(y=frame.years + random.normal(0, 2, n_rows))


@pytest.fixture(scope="module")
def predictor():
    return analyze(rows(300, 0), "y", members=5).predictor()


@pytest.mark.parametrize(
    ("column", "change", "said"),
    [
        ("years", lambda x: 12 * x, "outside the training range"),
        ("years", lambda x: x.where(x.index % 4 > 0), "blank or unreadable in 25%"),
        ("years", lambda x: 2 + x / 5, "has shifted"),
        ("town", lambda x: x.replace("a", "d"), "has shifted"),
        ("town", lambda x: x.replace("b", "z"), "unseen label"),
    ],
)
def test_a_changed_column_is_named(predictor, column, change, said):
    new = rows(100, 1)
    (warning,) = predictor.check(new.assign(**{column: change(new[column])}))
    assert warning.column == column and said in warning.message


def test_the_share_out_of_range_is_counted(predictor):
    new = rows(100, 1).assign(years=[5.0] * 17 + [11.0] * 83)
    assert "in 83% of the new rows" in predictor.check(new)[0].message


def test_rows_from_the_same_source_seldom_raise_a_warning():
    features = (
        *numeric_features(["years", "income"]),
        Feature("town", "town", tuple("abcd")),
        Feature("gappy", "gappy"),
    )
    alarms = 0
    for seed in range(200):
        n_trained, n_new = (
            np.random.default_rng(seed).choice([20, 100, 1000]),
            (1, 10, 100, 2000)[seed % 4],
        )
        frame = rows(n_trained + n_new, seed)
        X = frame.assign(town=frame.town.map("abcd".index)).to_numpy(float)
        data = Dataset("", X[:n_trained, :4], X[:n_trained, 4], features, "y")
        alarms += bool(compare(profile_of(data, None), features, X[n_trained:], data.columns))
    assert alarms <= 10


def test_new_rows_with_the_target_are_scored_beside_the_promise(predictor):
    new = rows(200, 2)
    found = predictor.predict_table(predictor.read(new))
    assert found.score.value == pytest.approx(metrics.r2_score(new.y, found.frame.prediction))
    assert found.score.promise == pytest.approx(predictor.variants[0].promise)
    assert predictor.predict_table(predictor.read(new.drop(columns="y"))).score is None


@pytest.mark.parametrize(
    ("share", "n_rows", "trained"), [(0.3, 50, 0.1), (1, 1, 0), (0.5, 900, 0.45)]
)
def test_the_chance_of_a_share_is_beta_binomial(share, n_rows, trained):
    seen = 200 * trained
    expected = stats.betabinom.sf(round(share * n_rows) - 1, n_rows, seen + 1, 201 - seen)
    assert _chance_of(share, n_rows, trained, Profile({}, 200, 1, None)) == pytest.approx(expected)
