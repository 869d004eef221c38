import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import make_classification, make_friedman1
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from bagging_core import (
    BaggedClassifier,
    BaggedRegressor,
    BoostingClassifier,
    BoostingRegressor,
    decision_surface,
)
from bagging_core.engine.learners.boosting.binning import bin_table
from bagging_core.engine.learners.boosting.booster import Booster, Trees
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.boosting.workspace import Rules

EXACT = {"subsample": 1.0, "max_features": 1.0, "max_bins": 255, "max_leaves": 6, "l2": 1.5}
SCIKIT = {"max_iter": 15, "max_leaf_nodes": 6, "l2_regularization": 1.5, "min_samples_leaf": 1}


def table(n_classes, gaps=0.0, n_rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = random.integers(0, 40, (n_rows, 11)).astype(float)
    y = np.sin(X[:, 0] / 6) + X[:, 1] * X[:, 10] / 800 + random.normal(0, 0.3, n_rows)
    X[random.random(X.shape) < gaps] = np.nan
    return X, np.argsort(np.argsort(y)) * n_classes // n_rows if n_classes else y


def test_numbers_equal_scikit_learns_when_nothing_is_drawn():
    X, y = table(0)
    ours = BoostingRegressor(15, min_hessian=7, **EXACT).fit(X, y)
    theirs = HistGradientBoostingRegressor(**SCIKIT | {"min_samples_leaf": 7}).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)


def test_two_classes_equal_scikit_learns_when_nothing_is_drawn():
    X, y = table(2)
    ours = BoostingClassifier(15, min_hessian=1e-3, **EXACT).fit(X, y)
    theirs = HistGradientBoostingClassifier(**SCIKIT).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-6)


def test_a_leaf_takes_newtons_step_for_every_class():
    X, y = np.repeat([[0.0], [1.0]], 6, axis=0), np.array([0, 0, 0, 0, 1, 2, 0, 1, 1, 1, 1, 2])
    shares = np.bincount(y) / 12
    step = 0.1 * (np.bincount(y[:6]) - 6 * shares) / (6 * shares * (1 - shares) + 1.5)
    fits = [BoostingClassifier(1, random_state=seed, **EXACT).fit(X, y) for seed in range(6)]
    # The third class is as common on both sides, so a tree that looks for it does not split.
    found = {tuple(fit.predict_proba(X[:1])[0].round(9)) for fit in fits} - {tuple(shares.round(9))}
    assert found == {tuple(softmax(np.log(shares) + step).round(9))}


def test_it_is_as_accurate_as_scikit_learns():
    X, y = make_friedman1(2500, noise=1, random_state=0)
    models = BoostingRegressor(random_state=0), HistGradientBoostingRegressor()
    ours, theirs = (1 - one.fit(X[:800], y[:800]).score(X[800:], y[800:]) for one in models)
    assert ours < theirs
    X, y = make_classification(2000, 8, n_informative=5, n_classes=4, random_state=0)
    models = BoostingClassifier(random_state=0), HistGradientBoostingClassifier(max_iter=25)
    ours, theirs = (
        log_loss(y[600:], m.fit(X[:600], y[:600]).predict_proba(X[600:])) for m in models
    )
    assert ours < 1.05 * theirs


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("max_bins", [1, 8, 255])
def test_the_stored_trees_predict_what_boosting_saw_in_any_stages(n_classes, max_bins):
    X, y = table(n_classes, gaps=0.1)
    X[:400, 1], X[:, 2], X[::7, 3] = np.nan_to_num(X[:400, 1]), np.nan, 1e308
    X[:, 0] += np.random.default_rng(0).random(600)
    rules = Rules(9, 0.2, 0.6, 0.9, 0.5, max_bins, 1.0, 1.0)
    booster = Booster.start(bin_table(X, 400), y, 400, n_classes, rules, 3)
    halfway, first = booster.advance(8)
    trees = Trees.join([first, halfway.advance(12)[1]])
    np.testing.assert_array_equal(trees.values, booster.advance(20)[1].values)
    assert trees.nodes["jump"][trees.nodes["test"] == 0].sum() == 20 * 400
    for count in (1, 13, 20):
        outputs = BoostedTrees.of([(booster.base, trees.first(count))], n_classes).output(
            X[400:], 0
        )
        truth = np.eye(n_classes)[y[400:]] if n_classes else y[400:, None]
        error = ((outputs - truth) ** 2).sum() / (2 if n_classes == 2 else 1)
        assert error == pytest.approx(trees.losses[count - 1])


def test_a_gap_can_carry_the_signal():
    X = np.random.default_rng(0).normal(size=(400, 1))
    X[::4] = np.nan
    y = np.isnan(X[:, 0]) | (X[:, 0] > 0) & (X[:, 0] < 0.7)
    assert BoostingClassifier(random_state=0).fit(X, y).score(X, y) > 0.98


def test_bins_hold_about_as_many_rows_beside_a_common_value():
    values = np.append(np.zeros(6000), np.random.default_rng(0).lognormal(size=4000))
    sizes = np.bincount(bin_table(values[:, None]).bins[0])
    assert sizes[:2].tolist() == [0, 6000]
    assert len(sizes) > 250
    assert sizes[2:].max() <= 17


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("voting", ["average", "majority"])
def test_a_map_equals_its_predictions(n_classes, voting):
    X, y = table(n_classes)
    model = BaggedClassifier(BoostingClassifier(10), 4, voting=voting).fit(X[:, :2], y)
    xs, ys = np.linspace(-1, 41, 23), np.linspace(0, 39, 17)
    expected = model.predict_proba(np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    np.testing.assert_allclose(decision_surface(model, xs, ys).reshape(-1, n_classes), expected)


def test_a_member_reads_only_its_features_and_votes_out_of_bag():
    X, y = table(0)
    model = BaggedRegressor(
        BoostingRegressor(10), 3, max_features=3, oob_score=True, random_state=0
    )
    members = model.fit(X, y).committee_.members
    for member, features in enumerate(model.estimators_features_):
        hidden = np.where(np.isin(np.arange(11), features), X, 0)
        np.testing.assert_array_equal(members.output(hidden, member), members.output(X, member))
        assert members.output(X, member).std() > 0
    votes = np.ma.array(members.answers(X, range(3)), mask=~model.bags_.left_out(range(3)))
    np.testing.assert_allclose(model.oob_prediction_, votes.mean(axis=0).filled(np.nan))


@parametrize_with_checks([BoostingClassifier(30), BoostingRegressor(30)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)
