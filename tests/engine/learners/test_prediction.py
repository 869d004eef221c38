"""Every way to send rows down a forest gives the same bits as walking its shown trees."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core import BaggedClassifier, BaggedRegressor
from bagging_core.engine.learners.trees import forest as forest_module
from bagging_core.engine.learners.trees.descent import Plan, plan
from bagging_core.engine.learners.trees.nodes import LEAF


def walk(nodes, X):
    places = np.zeros(len(X), int)
    while len(rows := np.flatnonzero(nodes["feature"][places] != LEAF)):
        own = nodes[places[rows]]
        values = X[rows, own["feature"]]
        goes_right = np.where(np.isnan(values), own["missing_right"], values > own["value"])
        places[rows] = own["child"] + goes_right
    return places


@pytest.mark.parametrize("n_classes", [0, 2, 3, 9])
@pytest.mark.parametrize(
    ("n_rows", "limits"),
    [
        (1, {}),
        (900, {"max_depth": 3}),
        (400, {}),
        (900, {}),
        (5000, {"min_samples_leaf": 3}),
        (40_000, {}),
    ],
)
def test_tops_and_paths_agree_with_a_plain_walk(n_classes, n_rows, limits, monkeypatch):
    generator = np.random.default_rng(n_rows)
    X = (generator.integers(0, [2, 40, 10**5], (n_rows, 3)) - 0.5) * [1, -1, 1]
    X[generator.random(X.shape) < 0.05] = np.nan
    if n_classes:
        y = generator.integers(0, n_classes, n_rows)
        model = BaggedClassifier(DecisionTreeClassifier(**limits), 11, random_state=0)
    else:
        y = generator.normal(size=n_rows)
        model = BaggedRegressor(DecisionTreeRegressor(**limits), 11, random_state=0)
    forest, members = model.fit(X, y).committee_.members, range(1, 11)
    # Right on the thresholds, zeros of both signs among them. Only some blocks have gaps.
    probes = X[generator.integers(0, n_rows, 701)] + generator.integers(-1, 2, (701, 3)) / 2
    probes[::3, :2] *= -1
    probes[256:512] = np.nan_to_num(probes[256:512])
    leaves = np.array([walk(forest.tree(member), probes) for member in members])
    weights, mask = generator.random(10), generator.random(leaves.shape) < 0.4
    soft = [forest.leaf_contents(k)[1][own] for k, own in zip(members, leaves, strict=True)]
    hard = np.eye(forest.width)[np.argmax(soft, axis=2)] if n_classes else soft
    whole, runs = [slice(None)], [slice(0, 5), slice(5, 10)]
    for way in [(whole, False, 16), (runs, False, 701), (whole, True, 256), (runs, True, 701)]:
        monkeypatch.setattr(forest_module, "plan", lambda *_, way=way: Plan(*way))
        np.testing.assert_array_equal(forest.leaves(probes, members), leaves)
        for outputs, voters in [(soft, None), (hard, None), (soft, mask)]:
            total, expected = np.ones((2, 701, forest.width))
            forest.add(total, probes, members, weights, outputs is hard, voters)
            for place, weight in enumerate(weights):
                expected += weight * outputs[place] * (voters is None or voters[place, :, None])
            np.testing.assert_array_equal(total, expected)


def test_thousands_of_small_trees_go_through_their_tops_in_bounded_runs():
    runs, has_tops, _ = plan(20_000, 20, 10_000, 47, np.empty((0, 0), bool))
    assert has_tops and len(runs) > 1
    assert [tree for run in runs for tree in range(10_000)[run]] == list(range(10_000))


@pytest.mark.parametrize("member", [None, LogisticRegression(), GaussianNB()])
@pytest.mark.parametrize("n_rows", [1, 60_000])
def test_an_infinite_value_is_refused_even_in_a_column_that_no_tree_reads(member, n_rows):
    X = np.c_[np.arange(20.0), np.ones(20)]
    model = BaggedClassifier(member, 20, random_state=0).fit(X, X[:, 0] > 9)
    new = np.zeros((n_rows, 2))
    new[-1, 1] = -np.inf
    for table in (new, pd.DataFrame(new)):
        with pytest.raises(ValueError, match="infinity"):
            model.predict(table)
