"""The compiled tree against scikit-learn's, fitted on the same really repeated rows."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, decision_surface
from bagging_core.ensemble.surface import grid_points
from bagging_core.learners.scikit import ScikitMembers
from bagging_core.learners.trees.forest import Forest


def random_table(generator, n_rows, n_features, n_classes, missing):
    # Multiples of 1/1024 survive scikit-learn's float32; some features have few values.
    levels = generator.choice([2, 5, 40, 4096], n_features)
    X = generator.integers(0, levels, (n_rows, n_features)) / 1024
    signal = (X * 1024 / levels) @ generator.normal(size=n_features)
    y = signal + generator.normal(0, 0.3, n_rows)
    if n_classes:
        y = np.digitize(y, np.quantile(y, np.linspace(0, 1, n_classes + 1)[1:-1]))
    X[generator.random(X.shape) < missing] = np.nan
    return X, y


def rows_decided_without_ties(tree, X, y, probes):
    """The probes whose path passes only nodes where one cut is strictly best, by brute force."""
    structure, reached = tree.tree_, tree.decision_path(X).toarray().astype(bool)
    targets = np.eye(y.max() + 1)[y] if y.dtype.kind == "i" else y[:, None]

    def cost(total, count):
        if tree.criterion == "entropy":
            return -(total * np.log(np.maximum(total, 1e-300) / count[:, None])).sum(axis=1)
        return -(total**2).sum(axis=1) / count

    tied = []
    for node in np.flatnonzero(structure.children_left >= 0):
        values, wanted, costs = X[reached[:, node]], targets[reached[:, node]], []
        for column in values.T:
            cuts = np.unique(column[~np.isnan(column)])
            left = column <= cuts[:, None]
            if np.isnan(column).any():
                left = np.vstack([left, (left | np.isnan(column))[:-1]])
            left = left[np.minimum(left.sum(1), (~left).sum(1)) >= tree.min_samples_leaf]
            costs += list(cost(left @ wanted, left.sum(1)) + cost(~left @ wanted, (~left).sum(1)))
        if np.sum(np.array(costs) < min(costs) + 1e-9) > 1:
            tied.append(node)
    return ~tree.decision_path(probes).toarray()[:, tied].any(axis=1)


@pytest.mark.parametrize("seed", range(48))
def test_same_predictions_as_scikit_learn_where_no_splits_tie(seed):
    generator = np.random.default_rng(seed)
    n_classes, missing = [0, 2, 3, 12][seed % 4], [0, 0.15][seed // 4 % 2]
    X, y = random_table(generator, 500, generator.integers(2, 7), n_classes, missing)
    X, y, probes = X[:300], y[:300], X[300:]
    probes[generator.random(probes.shape) < 0.03] = np.nan
    limits = {
        "max_depth": [3, 5, None][seed // 8 % 3],
        "min_samples_leaf": int(generator.choice([1, 4, 9])),
        "min_samples_split": int(generator.choice([2, 12, 30])),
    }
    if n_classes:
        tree = DecisionTreeClassifier(criterion=["gini", "entropy"][seed // 24], **limits)
    else:
        tree = DecisionTreeRegressor(**limits)
    kind = BaggedClassifier if n_classes else BaggedRegressor
    model = kind(tree, 3, max_features=[1.0, 0.7][seed % 3 == 0], random_state=seed).fit(X, y)
    assert isinstance(model.committee_.members, Forest)
    compared = 0
    for member, (rows, columns) in enumerate(
        zip(model.estimators_samples_, model.estimators_features_, strict=True)
    ):
        bag, seen = X[rows][:, columns], probes[:, columns]
        theirs = clone(tree).fit(bag, y[rows])
        clear = rows_decided_without_ties(theirs, bag, y[rows], seen)
        expected = theirs.predict_proba(seen) if n_classes else theirs.predict(seen)[:, None]
        ours = model.committee_.members.output(probes, member)
        np.testing.assert_allclose(ours[clear], expected[clear], atol=1e-9)
        compared += clear.sum()
    assert compared > 50


@pytest.mark.parametrize("x", [1.7e9 + np.arange(60), np.repeat([0, 1e-7], 30)])
def test_features_keep_their_float64_precision(x):
    y = np.repeat([0, 1], 30)
    model = BaggedClassifier(n_estimators=1, bootstrap=False).fit(x[:, None], y)
    assert model.score(x[:, None], y) == 1.0


def test_adjacent_floats_and_huge_values_are_told_apart():
    X = np.array([[1.0], [np.nextafter(1.0, 2)], [1.7e308], [1.79e308]])
    model = BaggedClassifier(n_estimators=1, bootstrap=False).fit(X, [0, 1, 2, 3])
    assert list(model.predict(X)) == [0, 1, 2, 3]


def test_leaf_limits_count_draws():
    X, y = [[0.0], [1.0]], [0, 1]
    tree = DecisionTreeClassifier(min_samples_leaf=3)
    model = BaggedClassifier(tree, 1, max_samples=6, balanced=True).fit(X, y)
    assert list(np.bincount(model.estimators_samples_[0])) == [3, 3]
    assert model.predict_proba(X).tolist() == [[1, 0], [0, 1]]


def test_a_setting_that_the_engine_lacks_goes_to_scikit_learn():
    X, y = random_table(np.random.default_rng(0), 80, 3, 2, 0)
    model = BaggedClassifier(DecisionTreeClassifier(max_leaf_nodes=3), 2).fit(X, y)
    assert isinstance(model.committee_.members, ScikitMembers)
    assert [tree.get_n_leaves() for tree in model.committee_.members.estimators] == [3, 3]


def test_invalid_tree_settings_are_refused():
    with pytest.raises(ValueError, match="max_depth"):
        BaggedClassifier(DecisionTreeClassifier(max_depth=-1)).fit([[0], [1]], [0, 1])


def test_features_drawn_at_each_split_reach_the_root_as_often_as_theory_says():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(200, 10))
    stump = DecisionTreeClassifier(max_depth=1, max_features=3)
    forest = BaggedClassifier(stump, 2000, random_state=0).fit(X, X[:, 4] > 0).committee_.members
    roots = np.array([forest.tree(member)[0]["feature"] for member in range(2000)])
    assert np.mean(roots == 4) == pytest.approx(0.3, abs=0.035)


def test_tied_features_share_the_splits():
    x = np.arange(40.0)
    forest = BaggedClassifier(n_estimators=600, random_state=0).fit(np.c_[x, x, x], x > 19)
    roots = [forest.committee_.members.tree(member)[0]["feature"] for member in range(600)]
    assert np.bincount(roots).min() > 160


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("voting", ["average", "weighted", "other"])
@pytest.mark.parametrize("depth", [3, None])
def test_a_painted_surface_equals_prediction_point_by_point(n_classes, voting, depth):
    generator = np.random.default_rng(n_classes)
    X, y = random_table(generator, 200, 2, n_classes, 0.05)
    if n_classes:
        model = BaggedClassifier(DecisionTreeClassifier(max_depth=depth), 10)
    else:
        model = BaggedRegressor(DecisionTreeRegressor(max_depth=depth), 10)
    voting = model.voting_rules[1] if voting == "other" else voting
    model.set_params(voting=voting, random_state=0).fit(X, y)
    # Unordered and repeated, with points right on the thresholds.
    xs, ys = (generator.integers(0, 2048 * np.nanmax(X[:, k]) + 2, 40 + k) / 2048 for k in (0, 1))
    surface = decision_surface(model, xs, ys)
    ask = model.predict_proba if n_classes else model.predict
    expected = ask(grid_points(xs, ys)).reshape(41, 40, -1)
    np.testing.assert_allclose(surface, expected, atol=1e-11)
    np.testing.assert_array_equal(surface.argmax(axis=2), expected.argmax(axis=2))
