import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification, make_friedman1
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from bagging_core import BaggedClassifier, BaggedRegressor, InputError
from bagging_core.engine.ensemble import committee

X, Y = make_classification(150, 6, n_informative=4, n_classes=3, flip_y=0.2, random_state=0)
X_NUMBERS, Y_NUMBERS = make_friedman1(150, noise=1, random_state=0)


def refitted(model, X, y):
    """The members as scikit-learn fits them, and which rows each left out."""
    bags = model.estimators_samples_
    left_out = np.array([~np.isin(np.arange(len(y)), rows) for rows in bags])
    return [clone(model.estimator).fit(X[rows], y[rows]) for rows in bags], left_out


@pytest.mark.parametrize("voting", ["average", "majority"])
def test_class_votes_and_their_oob_results_by_brute_force(voting):
    model = BaggedClassifier(LogisticRegression(), 20, voting=voting, oob_score=True)
    members, left_out = refitted(model.set_params(random_state=0).fit(X, Y), X, Y)
    if voting == "average":
        outputs = np.array([member.predict_proba(X) for member in members])
    else:
        outputs = np.eye(3)[[member.predict(X) for member in members]]
    np.testing.assert_allclose(model.predict_proba(X), outputs.mean(axis=0), atol=1e-9)
    oob = (outputs * left_out[:, :, None]).sum(axis=0) / left_out.sum(axis=0)[:, None]
    np.testing.assert_allclose(model.oob_decision_function_, oob, atol=1e-9)
    assert model.oob_score_ == np.mean(oob.argmax(axis=1) == Y)


@pytest.mark.parametrize(("voting", "combine"), [("average", np.nanmean), ("median", np.nanmedian)])
def test_means_and_medians_by_brute_force(voting, combine, monkeypatch):
    # Small enough that rows and members go through in several chunks.
    monkeypatch.setattr(committee, "MAX_CELLS", 900)
    model = BaggedRegressor(LinearRegression(), 20, voting=voting, oob_score=True, random_state=0)
    members, left_out = refitted(model.fit(X_NUMBERS, Y_NUMBERS), X_NUMBERS, Y_NUMBERS)
    answers = np.array([member.predict(X_NUMBERS) for member in members])
    np.testing.assert_allclose(model.predict(X_NUMBERS), combine(answers, axis=0))
    oob = combine(np.where(left_out, answers, np.nan), axis=0)
    np.testing.assert_allclose(model.oob_prediction_, oob)
    for size, stage in zip([1, 7], model.committee_.stages(X_NUMBERS, [1, 7]), strict=True):
        np.testing.assert_allclose(stage[:, 0], combine(answers[:size], axis=0))


def test_weights_are_the_log_odds_of_oob_accuracy():
    model = BaggedClassifier(LogisticRegression(), 9, voting="weighted", random_state=0).fit(X, Y)
    members, left_out = refitted(model, X, Y)
    votes = np.array([member.predict(X) for member in members])
    right = (((votes == Y) & left_out).sum(axis=1) + 1 / 3) / (left_out.sum(axis=1) + 1)
    weights = np.log(right / (1 - right)) + np.log(2)
    np.testing.assert_allclose(model.estimator_weights_, weights / weights.sum())
    expected = np.tensordot(weights / weights.sum(), np.eye(3)[votes], 1)
    np.testing.assert_allclose(model.predict_proba(X), expected, atol=1e-9)


def test_weighted_oob_score_is_not_flattered_by_the_weights():
    # With weights set on the scored rows, thousands of members fit pure noise to above 0.9.
    generator = np.random.default_rng(0)
    noise, y = generator.normal(size=(100, 3000)), np.arange(100) % 2
    stump = DecisionTreeClassifier(max_depth=1)
    model = BaggedClassifier(stump, 3000, max_samples=6, max_features=1, voting="weighted")
    assert model.set_params(oob_score=True, random_state=0).fit(noise, y).oob_score_ < 0.65
    assert model.score(noise, y) > 0.9


def test_weighting_favours_the_members_that_see_the_signal():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(600, 10))
    y = features[:, 0] + generator.normal(0, 0.1, 600)
    model = BaggedRegressor(max_features=1, random_state=0).fit(features[:300], y[:300])
    weighted = model.revote("weighted", features[:300], y[:300])
    assert weighted.committee_.members is model.committee_.members
    assert (
        model.score(features[300:], y[300:]) < 0.4 < 0.9 < weighted.score(features[300:], y[300:])
    )


def test_a_tie_goes_to_the_first_class():
    model = BaggedClassifier(n_estimators=2, max_samples=1, voting="majority")
    fits = (model.set_params(random_state=seed).fit([[0], [1]], ["z", "a"]) for seed in range(50))
    tied = next(fit for fit in fits if fit.predict_proba([[0]])[0, 0] == 0.5)
    assert list(tied.predict([[0], [1]])) == ["a", "a"]


def test_rows_in_every_bag_are_left_out_of_the_oob_score_and_counted():
    x = np.arange(100.0)
    model = BaggedRegressor(n_estimators=5, oob_score=True, random_state=0).fit(
        x[:, None], 1000 + x
    )
    in_every_bag = set.intersection(*map(set, model.estimators_samples_))
    assert model.oob_unscored_ == len(in_every_bag) > 0
    assert set(np.flatnonzero(np.isnan(model.oob_prediction_))) == in_every_bag
    assert model.oob_score_ > 0.995


def test_pasting_has_an_oob_score_unless_it_takes_every_row():
    model = BaggedClassifier(bootstrap=False, max_samples=0.5, oob_score=True, random_state=0)
    assert 0.5 < model.fit(X, Y).oob_score_ < 0.85
    with pytest.raises(InputError, match="Every bag holds every row"):
        model.set_params(max_samples=1.0).fit(X, Y)


@pytest.mark.parametrize(
    ("learner", "sizes"), [(KNeighborsClassifier(1), [1, 10, 9]), (SVC(), [1, 19])]
)
def test_bags_that_lack_classes(learner, sizes):
    y = np.repeat(np.arange(len(sizes)), sizes)
    features = (10.0 * y + np.linspace(0, 1, 20))[:, None]
    model = BaggedClassifier(learner, 30, oob_score=True, random_state=0).fit(features, y)
    assert any(0 not in y[rows] for rows in model.estimators_samples_)
    assert (model.predict(features)[1:] == y[1:]).all()
    np.testing.assert_allclose(model.predict_proba(features).sum(axis=1), 1)
    assert model.oob_decision_function_[0, 0] == 0
