"""The compiled tree against scikit-learn's, fitted on the same really repeated rows."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor, decision_surface
from bagging_core.engine.ensemble.surface import grid_points
from bagging_core.engine.learners.scikit import ScikitMembers
from bagging_core.engine.learners.trees import family, ranking
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import LEAF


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


WAYS = {
    "usual": {},
    "lists only": {"SMALL_NODE": 0, "LISTS_PAY_FROM": (0, 0), "MAX_CUTS": 0},
    "no lists or cuts": {"SMALL_NODE": 0, "LISTS_PAY_FROM": (2, 0), "MAX_CUTS": 0},
    "small nodes, by row": {"SMALL_NODE": 200, "MAX_CUTS": 0, "CACHED_CELLS": 0},
    "many cuts, by row": {"MAX_CUTS": 99, "CUTS_PER_SCAN": 999, "CACHED_CELLS": 0},
}


def take_way(way, monkeypatch):
    """Steer the choices that should change only the time taken."""
    for name, value in WAYS[way].items():
        setting = dict.fromkeys(range(3), value) if name == "LISTS_PAY_FROM" else value
        monkeypatch.setattr(family if hasattr(family, name) else ranking, name, setting)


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
@pytest.mark.parametrize("way", ["usual", "no lists or cuts"])
def test_same_predictions_as_scikit_learn_where_no_splits_tie(seed, way, monkeypatch):
    take_way(way, monkeypatch)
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


@pytest.mark.parametrize("seed", range(96))
def test_every_way_to_search_grows_the_same_trees(seed):
    generator = np.random.default_rng(seed)
    n_classes, missing = [0, 0, 2, 5][seed % 4], [0, 0.002, 0.3][seed % 3]
    n_rows = int(generator.choice([3, 40, 700, 5000]))
    X, y = random_table(generator, n_rows, generator.integers(1, 20), n_classes, missing)
    # A mostly zero feature, a constant one and an empty one.
    X = np.c_[X, X[:, 0] * (generator.random(n_rows) < 0.1), np.ones(n_rows), X[:, 0] * np.nan]
    limits = {
        "max_features": [None, "sqrt", 1][generator.integers(3)],
        "min_samples_leaf": int(generator.choice([1, 1, 7])),
    }
    if n_classes:
        tree = DecisionTreeClassifier(criterion=["gini", "entropy"][seed % 16 == 2], **limits)
        model = BaggedClassifier(tree, 2, random_state=seed)
    else:
        # With whole numbers, cuts that tie do so exactly.
        model = BaggedRegressor(DecisionTreeRegressor(**limits), 2, random_state=seed)
        y = np.round(y * 30)
    grown = {}
    for way in WAYS:
        with pytest.MonkeyPatch.context() as monkeypatch:
            take_way(way, monkeypatch)
            grown[way] = model.fit(X, y).committee_.members.tree(1)
        np.testing.assert_array_equal(grown[way], grown["usual"], err_msg=way)


@pytest.mark.parametrize("seed", range(6))
def test_buckets_find_scikit_learns_split_in_a_large_table(seed):
    generator = np.random.default_rng(seed)
    X = generator.integers(0, 2**20, (30_000, 3)) / 1024
    # Pure noise, or heavy tails, put the best cut anywhere.
    y = generator.standard_t(2 + seed, len(X)) + (seed % 2) * np.sin(X[:, 0] / 100)
    tree = DecisionTreeRegressor(max_depth=2, min_samples_leaf=[2, 50, 9_000][seed % 3])
    ours = BaggedRegressor(tree, 1, bootstrap=False).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), tree.fit(X, y).predict(X), atol=1e-9)


def test_small_bags_on_a_large_table_give_the_first_trees_of_a_larger_ensemble():
    X, y = random_table(np.random.default_rng(0), 5000, 8, 3, 0.05)
    few, many = (
        BaggedClassifier(n_estimators=count, max_samples=60, random_state=0).fit(X, y)
        for count in (4, 200)
    )
    np.testing.assert_array_equal(few.predict_proba(X), many.committee_.only(range(4)).outputs(X))


def walk(nodes, row):
    place = 0
    while nodes[place]["feature"] != LEAF:
        node = nodes[place]
        value = row[node["feature"]]
        place = node["child"] + (
            node["missing_right"] if np.isnan(value) else value > node["value"]
        )
    return place


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("n_probes", [1, 7, 300])
def test_prediction_follows_the_shown_trees(n_classes, n_probes):
    X, y = random_table(np.random.default_rng(n_probes), 500, 4, n_classes, 0.002)
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=7)
    model = (BaggedClassifier if n_classes else BaggedRegressor)(tree, 50, random_state=0)
    forest, probes = model.fit(X, y).committee_.members, X[:n_probes].copy()
    probes[-1, :2] = np.nan
    members = range(5, 50)
    trees = [forest.tree(member) for member in members]
    leaves = np.array([[walk(nodes, row) for row in probes] for nodes in trees])
    np.testing.assert_array_equal(forest.leaves(probes, members), leaves)
    answers = [nodes["value"][own] for nodes, own in zip(trees, leaves, strict=True)]
    np.testing.assert_array_equal(forest.answers(probes, members), answers)
    mask = np.random.default_rng(0).random(leaves.shape) < 0.4
    total = np.zeros((n_probes, forest.width))
    forest.add(total, probes, members, np.ones(45), True, mask)
    outputs = np.eye(3)[np.int_(answers)] if n_classes else np.array(answers)[..., None]
    np.testing.assert_allclose(total, (outputs * mask[..., None]).sum(axis=0), atol=1e-9)


@pytest.mark.parametrize("n_classes", [0, 3])
@pytest.mark.parametrize("depth", [2, None])
def test_a_large_batch_equals_its_rows_a_few_at_a_time(n_classes, depth):
    generator = np.random.default_rng(n_classes)
    X, y = random_table(generator, 200, 5, n_classes, 0.1)
    X = (X - 1 / 2048) * [1, -1, 1, -1, 1]
    tree = (DecisionTreeClassifier if n_classes else DecisionTreeRegressor)(max_depth=depth)
    model = (BaggedClassifier if n_classes else BaggedRegressor)(tree, 12, random_state=0).fit(X, y)
    # Right on the thresholds, zeros of both signs among them. Only some blocks have gaps.
    probes = X[generator.integers(0, 200, 3001)] + generator.integers(-1, 2, (3001, 5)) / 2048
    probes[::3] *= -1
    probes[1000:2500] = np.nan_to_num(probes[1000:2500])
    committee = model.committee_.only(range(2, 11))
    pieces = [committee.outputs(piece) for piece in np.array_split(probes, 100)]
    np.testing.assert_array_equal(committee.outputs(probes), np.vstack(pieces))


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
