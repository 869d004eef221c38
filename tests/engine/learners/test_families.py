from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from bagging_core import InputError
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.engine.learners.subset import ForwardSubsetRegressor
from bagging_core.evaluation.losses import score
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

EVERY_LEARNER = [(key, task) for key, learner in LEARNERS.items() for task in learner.makers]


def awkward_table(task, n_rows=600):
    """Features on wild scales, with gaps, a few-level and a many-level category."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=n_rows)
    colour, town = generator.integers(0, 3, n_rows), generator.integers(0, 30, n_rows)
    y = x + 2.0 * (colour == 1) + generator.normal(size=30)[town]
    X = np.column_stack([x * 1e-6, colour, town, generator.normal(size=n_rows) * 1e6])
    X[generator.random(X.shape) < 0.01] = np.nan
    features = (
        Feature("x", "x"),
        Feature("colour", "colour", ("r", "g", "b")),
        Feature("town", "town", tuple(map(str, range(30)))),
        Feature("noise", "noise"),
    )
    if task == "regression":
        return Dataset("awkward", X, 5e4 + 1e3 * y, features, "y")
    return Dataset("awkward", X, (y > np.median(y)).astype(int), features, "y", ("low", "high"))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("learner", "task"), EVERY_LEARNER)
def test_every_learner_copes_with_scales_gaps_and_categories(learner, task):
    data = awkward_table(task)
    model = fit_model(Recipe(learner, members=8), data.take(np.arange(450)))
    outputs = model.outputs(data.X[450:])
    assert score(outputs, data.y[450:], task) > 0.78
    np.testing.assert_allclose(model.outputs(data.X[450:451]), outputs[:1], rtol=1e-5, atol=1e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("learner", "task"), EVERY_LEARNER)
def test_every_learner_runs_on_bags_of_one_and_two_rows(learner, task):
    data = awkward_table(task, 20)
    for size in (1, 2):
        model = fit_model(Recipe(learner, members=4, bag_size=size), data)
        assert np.isfinite(model.outputs(data.X)).all()


def test_a_class_missing_from_training_keeps_its_column():
    data = awkward_table("classification")
    data = replace(data, y=data.y * 2, classes=("low", "absent", "high"))
    model = fit_model(Recipe(members=15), data)
    assert not model.outputs(data.X)[:, 1].any()
    assert np.mean(model.predict(data.X) == data.y) > 0.95
    assert set(model.answers(data.X).ravel()) == {0, 2}


def test_an_ensemble_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setenv("BAGGING_LAB_MAX_MEMBER_ROWS", "5000")
    with pytest.raises(InputError, match="5,000 members × rows"):
        fit_model(Recipe(members=10), awkward_table("regression"))


@pytest.mark.parametrize("seed", range(5))
def test_forward_selection_equals_trying_every_next_feature(seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(50, 8)) @ generator.normal(size=(8, 8))
    y = X @ generator.normal(size=8) + generator.normal(size=50)
    chosen = []

    def fit_with(feature):
        return (
            LinearRegression().fit(X[:, [*chosen, feature]], y).score(X[:, [*chosen, feature]], y)
        )

    for _ in range(3):
        chosen.append(max(set(range(8)) - set(chosen), key=fit_with))
    model = ForwardSubsetRegressor(3).fit(X, y)
    assert list(model.chosen_) == chosen
    expected = LinearRegression().fit(X[:, chosen], y).predict(X[:, chosen])
    np.testing.assert_allclose(model.predict(X), expected)
