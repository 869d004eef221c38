"""Neighbours, linear models and SVMs against members that scikit-learn fits one by one."""

import pickle

import numpy as np
import pytest
from scipy import sparse
from sklearn.base import clone, is_classifier
from sklearn.datasets import make_classification
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from bagging_core import BaggedClassifier, BaggedRegressor
from bagging_core.engine.learners.scikit import ScikitMembers
from bagging_core.models.recipe import Recipe

MEMBERS = 12
BAGS = {
    "plain": {},
    "tiny": {"max_samples": 3},
    "pasted": {"max_samples": 0.5, "bootstrap": False},
    "groups": {},
}
CLASSIFIERS = [
    KNeighborsClassifier(1),
    KNeighborsClassifier(6),
    LogisticRegression(C=0.3),
    LogisticRegression(C=0.3, tol=1e-12, max_iter=10_000),
    SVC(C=10, gamma="auto"),
]
REGRESSORS = [
    KNeighborsRegressor(4),
    LinearRegression(),
    Ridge(alpha=2),
    SVR(gamma=0.4),
    Recipe("svm").member("regression"),
]


def table(n_classes, rounded=False):
    X, y = make_classification(
        150, 4, n_informative=4, n_redundant=0, n_classes=max(2, n_classes), random_state=1
    )
    y = y if n_classes else 50 + 10 * (y + np.sin(X[:, 0]))
    X = X.round() if rounded else X
    return X[:90], y[:90], X[90:]


def bagged(learner, **settings):
    kind = BaggedClassifier if is_classifier(learner) else BaggedRegressor
    return kind(learner, MEMBERS, random_state=0, **settings)


def one_by_one(model, X, y, new):
    """Members × rows × columns."""
    n_classes = getattr(model, "n_classes_", 0)
    outputs = np.zeros((MEMBERS, len(new), max(1, n_classes)))
    for output, rows, features in zip(
        outputs, model.estimators_samples_, model.estimators_features_, strict=True
    ):
        if n_classes and len(set(y[rows])) == 1:
            output[:, y[rows[0]]] = 1
            continue
        member = clone(model.estimator)
        if hasattr(member, "n_neighbors"):
            member.n_neighbors = min(member.n_neighbors, len(rows))
        member.fit(X[rows][:, features], y[rows])
        if not n_classes:
            output[:, 0] = member.predict(new[:, features])
        elif hasattr(member, "predict_proba"):
            output[:, member.classes_] = member.predict_proba(new[:, features])
        else:
            output[np.arange(len(new)), member.predict(new[:, features])] = 1
    return outputs


def assert_equals_scikit_learn(model, X, y, new):
    members, expected = model.committee_.members, one_by_one(model, X, y, new)
    assert not isinstance(members, ScikitMembers)
    found = [members.output(new, member) for member in range(MEMBERS)]
    np.testing.assert_allclose(found, expected, atol=1e-6)
    np.testing.assert_allclose(model.committee_.outputs(new), expected.mean(axis=0), atol=1e-6)


@pytest.mark.parametrize("bags", BAGS)
@pytest.mark.parametrize(
    ("learner", "n_classes"),
    [(learner, n) for learner in CLASSIFIERS for n in (2, 4)] + [(r, 0) for r in REGRESSORS],
    ids=str,
)
def test_shortcuts_equal_scikit_learn(learner, n_classes, bags):
    X, y, new = table(n_classes)
    groups = np.sqrt(np.arange(len(y))).astype(int) if bags == "groups" else None
    assert_equals_scikit_learn(bagged(learner, **BAGS[bags]).fit(X, y, groups=groups), X, y, new)


@pytest.mark.parametrize("learner", [*CLASSIFIERS[2:4], Ridge(), LinearRegression()], ids=str)
def test_linear_members_on_subspaces(learner):
    X, y, new = table(3 * is_classifier(learner))
    model = bagged(learner, max_features=3, bootstrap_features=True).fit(X, y)
    assert_equals_scikit_learn(model, X, y, new)


@pytest.mark.parametrize("learner", [*CLASSIFIERS[:2], REGRESSORS[0]], ids=str)
def test_equally_distant_neighbours_are_chosen_as_scikit_learn_does(learner):
    X, y, new = table(3 * is_classifier(learner), rounded=True)
    assert_equals_scikit_learn(bagged(learner).fit(X, y), X, y, new)


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize("c", [1e-3, 1e3])
def test_logistic_members_reach_the_optimum_on_separable_classes(c):
    X, _, new = table(2)
    y = (X[:, 0] > 0).astype(int) + (X[:, 0] > 1)
    model = bagged(LogisticRegression(C=c, tol=1e-6)).fit(X, y)
    model.estimator = LogisticRegression(C=c, tol=1e-13, solver="newton-cg", max_iter=1000)
    assert_equals_scikit_learn(model, X, y, new)


@pytest.mark.parametrize("learner", [CLASSIFIERS[1], *CLASSIFIERS[3:]], ids=str)
def test_out_of_bag_votes_in_small_blocks_and_after_pickling(learner):
    X, y, _ = table(3)
    model = pickle.loads(pickle.dumps(bagged(learner, voting="majority").fit(X, y)))
    members = model.committee_.members
    members.block_rows, members.block_members = 17, 5
    answers = one_by_one(model, X, y, X).argmax(axis=2)
    np.testing.assert_array_equal(members.answers(X, range(2, MEMBERS)), answers[2:])
    left_out = model.bags_.left_out(range(MEMBERS))[:, :, None]
    with np.errstate(invalid="ignore"):
        expected = (np.eye(3)[answers] * left_out).sum(axis=0) / left_out.sum(axis=0)
    np.testing.assert_allclose(next(model.training_stages(X, [MEMBERS])), expected, atol=1e-9)


@pytest.mark.parametrize("learner", [*CLASSIFIERS[1:], *REGRESSORS, SVC()], ids=str)
def test_missing_values_are_refused_and_the_callers_table_is_not_kept(learner):
    X, y, new = table(2 * is_classifier(learner))
    model = bagged(learner).fit(X, y)
    before = model.predict(new)
    X[:, 0] = np.nan
    np.testing.assert_array_equal(model.predict(new), before)
    with pytest.raises(ValueError, match="NaN"):
        model.predict(X)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(X, y)


@pytest.mark.parametrize(
    ("learner", "name"),
    [
        (KNeighborsClassifier(0), "n_neighbors"),
        (LogisticRegression(C=-1, tol=1e-8), "C"),
        (Ridge(alpha=-1), "alpha"),
        (SVC(gamma=-1), "gamma"),
        (make_pipeline(StandardScaler(), SVC(kernel="round")), "kernel"),
    ],
    ids=str,
)
def test_bad_parameters_are_named(learner, name):
    X, y, _ = table(2)
    with pytest.raises(ValueError, match=f"'{name}' parameter"):
        bagged(learner).fit(X, y)


def test_a_dense_fit_predicts_sparse_rows():
    X, y, new = table(0)
    model = bagged(Ridge()).fit(X, y)
    np.testing.assert_allclose(model.predict(sparse.csr_array(new)), model.predict(new))


def test_neighbours_inside_a_pipeline_cope_with_a_tiny_bag():
    X, y, new = table(0)
    X[::7, 0] = np.nan
    learner = make_pipeline(SimpleImputer(keep_empty_features=True), KNeighborsRegressor(9))
    model = bagged(learner, max_samples=4).fit(X, y)
    np.testing.assert_allclose(model.predict(new), y[np.array(model.estimators_samples_)].mean())


def test_a_learner_that_refuses_a_tiny_bag_is_reported_with_the_bag():
    X, y, _ = table(2)
    with pytest.raises(ValueError, match="whose bag has 2 rows"):
        bagged(LinearDiscriminantAnalysis(), max_samples=2).fit(X, y)


@pytest.mark.parametrize("learner", ["neighbours", "linear", "svm", "net"])
def test_a_target_that_never_changes(learner):
    X, _, new = table(2)
    for task in ("classification", "regression"):
        model = Recipe(learner, members=MEMBERS).ensemble(task).fit(X, np.full(len(X), 7))
        np.testing.assert_allclose(model.predict(new), 7)
