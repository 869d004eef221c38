from itertools import product

import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.model_selection import train_test_split

from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from bagging_core.evaluation.folds import holdout
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe

GENERATED = [key for key, source in SOURCES.items() if source.controls]


def test_the_default_data_and_split_are_scikit_learns_moons():
    X, y = make_moons(500, noise=0.30, random_state=42)
    data = load(DataSettings())
    np.testing.assert_allclose(data.X, X, atol=1e-12)
    np.testing.assert_array_equal(data.y, y)
    assert set(holdout(data)[1]) == set(train_test_split(range(500), random_state=42)[1])


@pytest.mark.parametrize(
    ("recipe", "low", "high"),
    [
        (Recipe().single(), 0.82, 0.90),
        (Recipe(members=500, bag_size=100), 0.90, 0.93),
        (Recipe(members=500, bag_size=100, replace=False), 0.90, 0.93),
    ],
)
def test_accuracy_on_the_moons_is_scikit_learns(recipe, low, high):
    data = load(DataSettings())
    train, test = holdout(data)
    predicted = fit_model(recipe, data.take(train)).predict(data.X[test])
    assert low <= np.mean(predicted == data.y[test]) <= high


@pytest.mark.parametrize("source", GENERATED)
def test_a_sources_truth_matches_its_samples(source):
    data = load(DataSettings(source, rows=20_000, label_noise=0.1, imbalance=3))
    expected = data.truth.expected(data.X)
    targets = data.y[:, None] if data.classes is None else np.eye(len(data.classes))[data.y]
    residuals = targets - expected
    measured_noise = (residuals**2).sum(axis=1).mean()
    assert measured_noise == pytest.approx(data.truth.noise(data.X).mean(), rel=0.08)
    # What the truth leaves unexplained has nothing to do with the truth.
    standard = (residuals * expected).sum(axis=1)
    assert abs(standard.mean()) < 4 * standard.std() / np.sqrt(len(standard))


@pytest.mark.parametrize("imbalance", [1, 1.5, 4, 20])
def test_every_blob_gets_rows_however_few_there_are(imbalance):
    for classes, rows in product(range(3, 9), (15, 20, 22, 30)):
        data = load(DataSettings("blobs", rows, imbalance=imbalance, classes=classes))
        assert (data.n_rows, len(set(data.y))) == (rows, classes)


@pytest.mark.parametrize("source", SOURCES)
def test_every_source_loads_at_the_ends_of_its_controls(source):
    data = load(DataSettings(source, rows=20, noise=0, imbalance=20, classes=8))
    assert data.X.shape == (len(data.y), len(data.features))
    assert data.truth is None or np.isfinite(data.truth.expected(data.X)).all()
