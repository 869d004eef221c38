"""The preparation's plain arrays against scikit-learn's pipeline, and its compact encoding."""

import numpy as np
import pytest
from sklearn.preprocessing import TargetEncoder

from bagging_core.lessons.playground.scripts import preparer
from bagging_core.models import model as model_module
from bagging_core.models import preparation
from bagging_core.models.encoding import PRIOR_ROWS
from bagging_core.models.model import fit_model
from bagging_core.models.preparation import fit_preparation, max_one_hot
from bagging_core.models.recipe import Recipe
from tests.support.mixes import dataset, loss

LEVELS = {0: 30, 2: 5, 3: 2, 4: 25, 5: 3}


def mixed(n_rows, n_classes, seed, levels=LEVELS):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 7))
    for place, count in levels.items():
        X[:, place] = random.integers(0, count, n_rows)
    X[random.random(X.shape) < 0.1 * (np.arange(7) != seed % 7)] = np.nan
    y = random.integers(0, n_classes, n_rows) if n_classes else random.normal(size=n_rows)
    return dataset(X, y, n_classes, levels)


@pytest.mark.filterwarnings("ignore:The number of unique classes")
@pytest.mark.parametrize("learner", ["tree", "linear"])
@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_the_arrays_give_exactly_what_the_pipeline_gives(learner, n_classes):
    few = {2: 5, 3: 2, 5: 3}
    new = mixed(300, n_classes, 1, few).X
    # Short tables lack levels and classes.
    for seed, n_rows in enumerate([1, 3, 8, 40, 200]):
        training = mixed(n_rows, n_classes, seed, few)
        fitted, X = fit_preparation(training, learner)
        pipeline = preparer([2, 5], learner)
        np.testing.assert_allclose(X, pipeline.fit_transform(training.X, training.y), atol=1e-12)
        np.testing.assert_allclose(fitted.apply(new), pipeline.transform(new), atol=1e-12)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_many_levels_get_scikit_learns_smoothed_mean_targets(n_classes):
    training = mixed(2000, n_classes, 0, {0: 30})
    kind = {0: "continuous", 2: "binary", 4: "multiclass"}[n_classes]
    theirs = TargetEncoder(smooth=PRIOR_ROWS, target_type=kind).fit(training.X[:, :1], training.y)
    expected = theirs.transform(training.X[:, :1]) - theirs.target_mean_
    np.testing.assert_allclose(fit_preparation(training)[1][:, :-6], expected, atol=1e-12)


def many_categories(n_rows, seed):
    random, effects = np.random.default_rng(seed), np.random.default_rng(9).normal(size=(3, 12))
    codes = random.integers(0, 12, (n_rows, 20))
    y = sum(effects[k][codes[:, k]] for k in range(3)) + random.normal(0, 0.5, n_rows)
    return dataset(codes, y, 0, dict.fromkeys(range(20), 12))


def test_a_table_that_would_grow_too_large_gets_a_column_for_each_category(monkeypatch):
    training, new = many_categories(1000, 0), many_categories(1000, 1)
    spread_out = fit_model(Recipe(members=20), training)
    assert spread_out.prepared.shape == (1000, 240)
    monkeypatch.setattr(preparation, "MAX_ADDED_CELLS", 200_000)
    assert not max_one_hot(training)
    compact = fit_model(Recipe(members=20), training)
    assert compact.prepared.shape == (1000, 20)
    assert loss(compact.outputs(new.X), new.y) < loss(spread_out.outputs(new.X), new.y)
    # The noise alone has a variance of 1/4, and the target one of about 3.
    assert loss(fit_model(Recipe("linear", members=5), training).outputs(new.X), new.y) < 0.4


def test_rows_get_the_same_outputs_a_block_at_a_time(monkeypatch):
    model, new = fit_model(Recipe(members=5), mixed(100, 4, 0)), mixed(50, 4, 1).X
    whole = model.outputs(new)
    monkeypatch.setattr(model_module, "BLOCK_CELLS", 100)
    np.testing.assert_array_equal(model.outputs(new), whole)


def test_a_value_too_large_to_standardise_still_gets_an_answer():
    training = dataset(np.arange(20.0)[:, None] / 1000, np.arange(20) // 10, 2)
    outputs = fit_model(Recipe("linear", members=3), training).outputs(np.array([[1e308]]))
    assert outputs.tolist() == [[0, 1]]
