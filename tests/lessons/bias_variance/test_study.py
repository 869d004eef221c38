import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.svm import SVC

from bagging_core import BaggedClassifier, InputError, bias_variance
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.lessons.bias_variance import study
from bagging_core.lessons.bias_variance.decomposition import decompose
from bagging_core.lessons.rows import training_set
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

# 134 rows leave 100 to train on.
SINE = study.set_up(load(DataSettings("sine", rows=134)))


@pytest.mark.parametrize(
    ("recipe", "biases", "variances"),
    [
        (Recipe(), (0.0001, 0.0001), (0.092, 0.043)),
        (Recipe(complexity=1), (0.078, 0.074), (0.027, 0.013)),
        (Recipe("neighbours"), (0.0009, 0.0014), (0.020, 0.015)),
        (Recipe("linear", complexity=1000), (0.200, 0.200), (0.0065, 0.0065)),
    ],
)
@pytest.mark.slow
def test_the_sine_table_measured_with_scikit_learn(recipe, biases, variances):
    sweep = study.by_members(SINE, Recipe(recipe.learner, recipe.complexity, 50), 150)
    results = sweep.single[0], sweep.bagged[-1]
    assert SINE.training.n_rows == 100
    assert SINE.noise == pytest.approx(0.09)
    assert [result.bias for result in results] == pytest.approx(biases, rel=0.12, abs=0.001)
    assert [result.variance for result in results] == pytest.approx(variances, rel=0.2)


@pytest.mark.parametrize("source", ["sine", "blobs"])
def test_the_parts_add_up_to_the_loss_on_noisy_rows(source):
    data = load(DataSettings(source, label_noise=0.05))
    experiment, recipe = study.set_up(data), Recipe(members=10)
    result = study.by_members(experiment, recipe, 40).bagged[-1]
    assert result.bias + result.variance + result.noise == pytest.approx(result.error)
    losses = []
    for turn in range(40):
        X, y = data.truth.sample(2000, turn)
        outputs = fit_model(recipe, training_set(experiment.training, turn)).outputs(X)
        observed = y[:, None] if data.classes is None else np.eye(4)[y]
        losses.append(((outputs - observed) ** 2).sum(axis=1).mean())
    assert result.error == pytest.approx(np.mean(losses), rel=0.08)


@pytest.mark.slow
def test_the_floor_found_with_few_members_is_the_variance_of_very_many():
    few = study.by_members(SINE, Recipe(members=4, bag_size=30), 150)
    many = study.by_members(SINE, Recipe(members=500, bag_size=30), 150)
    assert few.bagged[-1].variance > 2 * few.floor
    assert few.floor == pytest.approx(many.bagged[-1].variance, rel=0.15)


def test_few_rounds_do_not_turn_variance_into_bias():
    def unbiased(turn):
        return [np.random.default_rng(turn).normal(size=(20_000, 1))]

    (result,) = decompose(unbiased, np.zeros((20_000, 1)), rounds=3)
    assert (result.bias, result.variance) == pytest.approx((0, 1), abs=0.03)


def test_the_mean_has_its_closed_form():
    y = np.random.default_rng(0).normal(5, 2, 40)
    X = np.zeros((40, 1))
    result = bias_variance(DummyRegressor(), X, y, X[:1], [8.0], rounds=1500, random_state=0)
    assert result.variance == pytest.approx(y.var() / 40, rel=0.1)
    assert result.bias == pytest.approx((8 - y.mean()) ** 2, rel=0.02)
    assert result.error == pytest.approx(result.bias + result.variance)


@pytest.mark.parametrize("model", [BaggedClassifier(n_estimators=5), SVC(C=100)])
def test_frames_text_labels_and_a_class_that_samples_miss(model):
    X = pd.DataFrame({"x": [0.0] * 15 + [5.0] * 15 + [10.0]}, index=range(100, 131))
    y = pd.Series(["b"] * 15 + ["c"] * 15 + ["a"], index=X.index)
    result = bias_variance(model, X, y, X, y, rounds=20, random_state=0)
    assert result.row_variance[:30] == pytest.approx(0)
    assert result.row_variance[30] > 0.1
    assert result.error == bias_variance(model, X, y, X, y, rounds=20, random_state=0).error


def test_one_round_is_refused():
    with pytest.raises(InputError, match="2 rounds"):
        bias_variance(DummyRegressor(), [[0], [1]], [0, 1], [[0]], [0], rounds=1)


@pytest.mark.slow
def test_sweeps_move_bias_and_variance_the_way_theory_says():
    depths = study.by_setting("complexity", SINE, Recipe(members=20), 30)
    assert depths.single[0].bias > 10 * abs(depths.single[-1].bias)
    assert depths.single[0].variance < depths.single[-1].variance
    sizes = study.by_setting("bag", SINE, Recipe(members=100), 30)
    assert sizes.labels[-1] == "100" and len(sizes.single) == 1
    assert sizes.bagged[0].bias > 10 * abs(sizes.bagged[-1].bias)
    wine = study.set_up(load(DataSettings("wine")))
    forests = study.by_setting("features", wine, Recipe(), 30)
    assert (forests.labels[0], forests.labels[-1]) == ("1", "13")
    assert forests.bagged[0].variance < forests.bagged[-1].variance
    assert wine.bias_name == "Bias² + noise"
