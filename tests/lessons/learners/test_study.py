from dataclasses import replace

import numpy as np
import pytest
from sklearn import datasets as generators
from sklearn.tree import DecisionTreeRegressor

from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.datasets.generated import Friedman, Waveform
from bagging_core.lessons.learners import breiman, gains
from bagging_core.lessons.learners.breiman import PENALTIES, pruned_answers, pruned_predictions
from bagging_core.lessons.learners.figures import gains_figure, refits_figure
from bagging_core.lessons.learners.gains import refits, typical_row
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe
from benchmarks.breiman import rerun_on_table


def table(X, y, classes=None):
    features = numeric_features([f"x{place}" for place in range(X.shape[1])])
    return Dataset("made", X, y, features, "y", classes)


@pytest.mark.parametrize("number", [1, 2, 3])
def test_friedmans_problems_are_scikit_learns(number):
    X, y = getattr(generators, f"make_friedman{number}")(3000, random_state=0)
    np.testing.assert_allclose(Friedman(number).expected(X)[:, 0], y)
    ours = Friedman(number).sample(3000, 0)[0]
    for end in (np.min, np.max):
        assert (abs(end(ours, axis=0) - end(X, axis=0)) < 0.01 * np.ptp(X, axis=0)).all()


def test_the_waveforms_classes_average_to_their_triangles():
    X, y = Waveform().sample(30_000, 0)
    peaks = np.array([X[y == label].mean(axis=0)[[6, 10, 14]] for label in range(3)])
    np.testing.assert_allclose(peaks, [[4, 4, 1], [3, 2, 3], [1, 4, 4]], atol=0.06)


def test_pruning_is_scikit_learns_across_the_penalties():
    generator = np.random.default_rng(0)
    # One feature in float32, so that both trees have the very same splits.
    X = generator.random((120, 1), np.float32).astype(np.float64)
    y = 1000 + np.sin(6 * X[:, 0]) + generator.normal(0, 0.3, 120)
    ours = pruned_answers(fit_model(Recipe().single(), table(X, y)), X)
    for place, penalty in list(enumerate(PENALTIES))[::3]:
        theirs = DecisionTreeRegressor(ccp_alpha=penalty * y.var()).fit(X, y)
        np.testing.assert_allclose(ours[:, place], theirs.predict(X))


def test_cross_validation_prunes_away_flipped_labels():
    generator = np.random.default_rng(0)
    X, new_rows = generator.random((400, 3)), generator.random((1000, 3))
    y = ((X[:, 0] > 0.5) ^ (generator.random(400) < 0.15)).astype(int)
    data, truth = table(X, y, ("A", "B")), new_rows[:, 0] > 0.5
    assert np.mean(pruned_predictions(data, new_rows) == truth) > 0.97
    unpruned = pruned_answers(fit_model(Recipe().single(), data), new_rows)[:, -1]
    assert np.mean(unpruned == truth) < 0.9


@pytest.mark.parametrize("source", breiman.PROBLEMS)
@pytest.mark.slow
def test_breimans_published_errors_are_reproduced(source):
    found = breiman.rerun(source, 20)
    assert found.bagged.mean == pytest.approx(found.published.bagged, rel=0.1)
    assert found.single.mean == pytest.approx(found.published.single, rel=0.1)


def test_the_experiment_on_a_table_tests_on_unseen_rows():
    generator = np.random.default_rng(0)
    coins = table(generator.random((300, 3)), generator.integers(2, size=300), ("A", "B"))
    found = rerun_on_table(coins, 10)
    assert 0.4 < found.bagged.mean < 0.6
    assert 0.4 < found.single.mean < 0.6


def test_instability_of_independent_answers_is_the_closed_form():
    generator = np.random.default_rng(0)
    X, y = np.zeros((2000, 1)), generator.normal(0, 2, 2000)
    numbers = gains.instability(generator.normal(0, 0.5, (2000, 5)), table(X, y))
    assert numbers.low < np.sqrt(2) * 0.5 / y.std() < numbers.high < numbers.low + 0.05
    votes = (generator.random((2000, 5)) < 0.2).astype(int)
    classes = gains.instability(votes, table(X, votes[:, 0], ("A", "B")))
    assert classes.low < 2 * 0.2 * 0.8 < classes.high < classes.low + 0.06


def test_the_gains_interval_covers_the_truth_when_rounds_and_groups_both_vary():
    generator, groups, covered = np.random.default_rng(0), np.arange(400) // 10, []
    for _ in range(200):
        y = generator.normal(size=40)[groups]
        errors = generator.normal(size=10) + generator.normal(size=(400, 10))
        test = replace(table(np.zeros((400, 1)), y), groups=groups)
        found = gains.gain(errors, errors / 2, test)
        # The errors are 1 + 2 and 1 + 2/4.
        covered.append(found.low < 0.5 < found.high)
    assert 0.9 <= np.mean(covered) < 1


@pytest.fixture(scope="module")
def on_the_sine():
    return gains.measure_gains(load(DataSettings("sine", rows=134)), 12, 25)


def test_on_the_sine_the_gains_are_those_that_bias_and_variance_imply(on_the_sine):
    found = {one.name: one for one in on_the_sine.learners}
    # Noise 0.09, and a full tree's variance of 0.092 falls to 0.043.
    assert found["Tree"].gain.mean == pytest.approx(1 - 0.133 / 0.182, abs=0.04)
    assert found["Tree"].instability.mean == pytest.approx(np.sqrt(2 * 0.092 / 0.59), abs=0.05)
    assert abs(found["Linear"].gain.mean) < 0.01
    assert gains.reading(on_the_sine.learners).startswith("The tree, the least stable")
    assert "no learner gains" in gains.reading([found["Linear"], found["Subset"]])


def test_the_drawn_fits_are_those_of_the_measured_models(on_the_sine):
    alone, bagged = (refits(on_the_sine, (0,), is_bagged).fits for is_bagged in (False, True))
    assert next(iter(alone)) == "Tree"
    assert bagged["Tree"].var(axis=0).mean() < 0.7 * alone["Tree"].var(axis=0).mean()
    np.testing.assert_allclose(np.diff(alone["Linear"], 2), 0, atol=1e-9)


def test_a_typical_row_has_medians_and_commonest_levels():
    X = np.array(
        [[1, 0, np.nan], [2, 2, np.nan], [9, 2, np.nan], [np.nan, 0, np.nan], [2, 2, np.nan]]
    )
    features = (Feature("a", "a"), Feature("b", "b", ("p", "q", "r")), Feature("c", "c"))
    row = typical_row(Dataset("made", X, np.arange(5.0), features, "y"))
    np.testing.assert_array_equal(row, [2, 2, np.nan])


@pytest.mark.parametrize("source", ["blobs", "xor", "steps", "friedman-2"])
def test_the_smallest_and_cleanest_data_gives_finite_pictures(source):
    data = load(DataSettings(source, rows=20, noise=0, imbalance=20, classes=8))
    found = gains.measure_gains(data, 3, 2)
    layout = gains_figure(found)["layout"]
    assert np.isfinite([layout["xaxis"]["range"], layout["yaxis"]["range"]]).all()
    fits = refits(found, (0, 1) if data.classes else (0,), False)
    assert len(refits_figure(fits, "#000000")["frames"]) == 3
