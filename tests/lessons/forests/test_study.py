from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import norm
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature, fresh_rows
from bagging_core.datasets.generated import GAPS
from bagging_core.lessons.forests import study

DOMINANT = load(DataSettings("dominant"))


def test_the_least_possible_error_is_the_closed_form():
    rows = fresh_rows(DOMINANT, 40_000)
    error = np.mean(rows.truth.expected(rows.X).argmax(axis=1) != rows.y)
    assert norm.cdf(-np.linalg.norm(GAPS) / 2) == pytest.approx(0.072, abs=5e-4)
    assert error == pytest.approx(0.072, abs=0.004)


@pytest.mark.parametrize(
    ("per_split", "expected"),
    [
        (25, (1.0, 0.254, 0.27, 0.157)),
        (12, (0.48, 0.264, 0.19, 0.138)),
        (5, (0.2, 0.29, 0.12, 0.115)),
        (1, (0.04, 0.344, 0.06, 0.103)),
    ],
)
def test_fewer_features_make_worse_trees_and_a_better_forest(per_split, expected):
    sets = [study.Rows(*(fresh_rows(DOMINANT, n, n + k) for n in (300, 1000))) for k in range(20)]
    forests = [study.grow(rows, per_split, 200) for rows in sets]
    found = np.mean(
        [(np.mean(x.first_features == 0), x.tree_error, x.correlation, x.error) for x in forests], 0
    )
    # About three standard errors. The sets share one seed for their bags, and so its luck.
    assert (np.abs(found - expected) < (0.07, 0.01, 0.04, 0.016)).all(), found


def test_the_correlation_is_the_mean_over_the_pairs():
    generator = np.random.default_rng(0)
    mistakes = generator.normal(size=(6, 50)) + generator.normal(size=50)
    expected = np.corrcoef(mistakes)[np.triu_indices(6, 1)].mean()
    assert study.mean_correlation(np.vstack([mistakes, np.zeros(50)])) == pytest.approx(expected)


@pytest.mark.parametrize("source", ["dominant", "wine", "diabetes"])
@pytest.mark.parametrize("share_missing", [0, 0.1])
def test_the_best_cut_is_scikit_learns_stump(source, share_missing):
    data = load(DataSettings(source))
    is_missing = np.random.default_rng(0).random(data.X.shape) < share_missing
    data = replace(data, X=np.where(is_missing, np.nan, data.X))
    kind = DecisionTreeClassifier if data.classes else DecisionTreeRegressor
    stump = kind(max_depth=1).fit(data.X, data.y).tree_
    least = study.least_impurities(data)
    cuts = study.cuts_of(data, least.argmin())
    assert least.argmin() == stump.feature[0]
    assert cuts.places[cuts.best] == pytest.approx(stump.threshold[0], rel=1e-5)
    assert study.uncut_impurity(data) == pytest.approx(stump.impurity[0])
    assert least.min() == pytest.approx(
        np.average(stump.impurity[1:], weights=stump.n_node_samples[1:])
    )


def test_impurity_falls_for_noise_and_permutation_for_copies():
    found = study.measure_importances(study.patients((("test", 0.75),)), 9)
    assert found.plain.impurity == pytest.approx([0.27, 0.73], abs=0.06)
    assert found.plain.permutation[1] == pytest.approx(0, abs=0.02)
    assert found.plain.permutation[0] > 0.1
    assert found.copied.permutation[0] == pytest.approx(0, abs=0.01)


def test_a_categorys_columns_are_named_after_its_levels():
    X = np.column_stack([np.arange(40.0), np.arange(40) % 3])
    features = (Feature("age", "age"), Feature("soil", "soil", ("sand", "clay", "loam")))
    training = study.forest_rows(Dataset("made", X, 1.0 * (X[:, 1] == 1), features, "y")).training
    best = training.features[study.least_impurities(training).argmin()]
    assert best.name == "soil: clay"


@pytest.mark.parametrize("cost", [-0.004, 0, 0.0004])
def test_a_shuffle_that_costs_nothing_is_not_given_a_figure(cost):
    assert study._cost_text(cost, "classification") == "does no harm"
    assert study._cost_text(cost + 0.1, "classification").startswith("lowers the accuracy by")
