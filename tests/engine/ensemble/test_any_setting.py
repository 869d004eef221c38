"""No parameter, member or table may take a kernel out of bounds, or give a quiet wrong result."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.cluster import KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.ensemble import BaggingClassifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, InputError, NetClassifier, NetRegressor

X, Y = make_classification(600, 4, class_sep=3, flip_y=0, random_state=0)


@pytest.mark.parametrize(
    "model",
    [
        BaggedRegressor(DecisionTreeClassifier(criterion="entropy")),
        BaggedRegressor(NetClassifier()),
        BaggedRegressor(make_pipeline(StandardScaler(), LogisticRegression())),
        BaggedClassifier(DecisionTreeRegressor()),
        BaggedClassifier(Ridge()),
        BaggedClassifier(KMeans(2)),
        BaggedClassifier(DecisionTreeClassifier),
    ],
)
def test_a_member_of_the_wrong_kind_is_refused(model):
    with pytest.raises(InputError, match=r"needs a (classifier|regressor)|must be an instance"):
        model.fit(X, Y)


def test_a_failed_refit_leaves_no_members_to_misread_the_new_columns():
    model = BaggedClassifier(n_estimators=3).fit(X, Y)
    with pytest.raises(InputError, match="max_features is 3"):
        model.set_params(max_features=3).fit(X[:, :1], Y)
    with pytest.raises(NotFittedError):
        model.predict(X[:, :1])


@pytest.mark.parametrize("balanced", [False, True])
@pytest.mark.parametrize("voting", ["average", "weighted"])
@pytest.mark.parametrize("groups", [None, np.arange(600) // 100])
def test_rows_of_weight_zero_have_no_say(groups, voting, balanced):
    weights = np.arange(600) < 300
    fits = [
        BaggedClassifier(voting=voting, balanced=balanced, oob_score=True, random_state=0).fit(
            X, np.where(weights, Y, others), sample_weight=weights, groups=groups
        )
        for others in (Y, 1 - Y)
    ]
    assert np.concatenate(fits[1].estimators_samples_).max() < 300
    np.testing.assert_array_equal(*(fit.predict_proba(X) for fit in fits))
    assert fits[0].oob_score_ == fits[1].oob_score_ > 0.97


def test_rows_of_weight_zero_do_not_scale_a_nets_inputs():
    weights, model = np.arange(600) < 300, BaggedRegressor(NetRegressor(), 2, random_state=0)
    plain = model.fit(X, Y, sample_weight=weights).predict(X)
    wild = np.where(weights[:, None], X, 1e9)
    np.testing.assert_array_equal(model.fit(wild, Y, sample_weight=weights).predict(X), plain)


def test_the_oob_score_weighs_rows_as_score_does():
    weights = np.random.default_rng(0).random(600)
    model = BaggedRegressor(oob_score=True, random_state=0).fit(X[:, 1:], X[:, 0], weights)
    expected = sklearn.metrics.r2_score(X[:, 0], model.oob_prediction_, sample_weight=weights)
    assert model.oob_score_ == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("use", [{"oob_score": True}, {"voting": "weighted"}])
@pytest.mark.parametrize("max_samples", [1.0, 0.99])
def test_balanced_pasting_is_not_judged_without_the_rare_class(max_samples, use):
    rare = np.arange(600) < 60
    model = BaggedClassifier(n_estimators=12, balanced=True, bootstrap=False, random_state=0, **use)
    with pytest.raises(InputError, match="smallest class"):
        model.set_params(max_samples=max_samples).fit(X, rare)
    model.set_params(max_samples=0.5, oob_score=True).fit(X, rare)
    assert not np.isnan(model.oob_decision_function_[rare]).any()


def test_scikit_learns_settings_reach_every_thread():
    by_name = make_column_transformer(("passthrough", ["x0", "x1", "x2", "x3"]))
    member = make_pipeline(StandardScaler(), by_name, LogisticRegression())
    with sklearn.config_context(transform_output="pandas"):
        fits = [BaggedClassifier(member, 4, n_jobs=n, random_state=0).fit(X, Y) for n in (1, 2)]
        np.testing.assert_array_equal(*(fit.predict_proba(np.tile(X, (200, 1))) for fit in fits))


@pytest.mark.parametrize("form", ["names", "positions", "array", "lists"])
def test_a_member_with_its_own_encoder_takes_text(form):
    towns = np.random.default_rng(0).choice(["Ayr", "Bath", "007"], 600)
    frame, y = pd.DataFrame({"town": towns, "x": X[:, 0]}), (towns == "Bath") | (X[:, 0] > 3)
    table = {"array": frame.to_numpy(), "lists": frame.to_numpy().tolist()}.get(form, frame)
    encoder = make_column_transformer(
        (OneHotEncoder(), ["town" if form == "names" else 0]), remainder="passthrough"
    )
    member = make_pipeline(encoder, DecisionTreeClassifier())
    model = BaggedClassifier(member, 9, voting="weighted", oob_score=True, random_state=0)
    assert model.fit(table, y).oob_score_ > 0.99
    if form == "positions":
        theirs = BaggingClassifier(member, 9, random_state=0).fit(table, y)
        assert np.mean(model.predict(table) == theirs.predict(table)) > 0.99
        # Codes stay text even where all of them look like numbers.
        assert model.score(frame[towns == "007"], y[towns == "007"]) > 0.99


@pytest.mark.parametrize("member", [None, LogisticRegression(), NetClassifier()])
def test_a_member_without_an_encoder_refuses_text(member):
    with pytest.raises(ValueError, match="could not convert string to float"):
        BaggedClassifier(member, 2).fit(pd.DataFrame({"town": ["Ayr", "Bath"] * 9}), [0, 1] * 9)
