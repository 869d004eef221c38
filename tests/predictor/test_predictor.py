import gc
import weakref

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.datasets.dataset import Dataset, Feature
from tests.support.rows import typed_row
from tests.support.traps import Maker


@pytest.mark.parametrize("learner", ["tree", "linear", "net"])
def test_a_predictor_outlives_its_analysis_and_the_training_rows(learner):
    make = Maker(0)
    frame = make.ordinary_numbers()
    analysis = analyze(frame, make.target, learner=learner, members=3)
    predictor, expected = analysis.predictor(), analysis.predict(frame)
    held = [weakref.ref(x) for x in (analysis, analysis.table, analysis.data.X, analysis.data.y)]
    del analysis
    gc.collect()
    assert [x() for x in held] == [None] * 4
    assert predictor.predict(frame).equals(expected)


def test_built_in_data_keeps_its_categories_and_gaps():
    random = np.random.default_rng(0)
    X = np.column_stack([random.integers(3, size=200), random.normal(size=200)])
    y = 10 * X[:, 0]
    X[::9, 1] = np.nan
    features = Feature("size", "size", ("small", "medium", "large")), Feature("x", "x")
    predictor = analyze(Dataset("sizes", X, y, features, "price"), members=5).predictor()
    for level, price in zip(features[0].levels, (0, 10, 20), strict=True):
        assert typed_row(predictor, {"size": level, "x": ""}).output == [price]


@pytest.mark.parametrize("labels", [(0, 1), (1.0, 2.5), (False, True), ("1", "2"), ("no", "yes")])
def test_predictions_have_the_targets_own_type(labels, tmp_path):
    frame = Maker(0).noise(100)
    frame["y"] = np.array(labels)[1 * (frame.iloc[:, 0] + frame.iloc[:, 1] > 0)]
    predicted = analyze(frame, "y", members=15).predict(frame).prediction
    assert (predicted == frame.y).mean() > 0.95
    frame.to_csv(tmp_path / "rows.csv", index=False)
    predicted = analyze(tmp_path / "rows.csv", "y", members=15).predict(tmp_path / "rows.csv")
    assert (predicted.prediction == pd.read_csv(tmp_path / "rows.csv").y).mean() > 0.95
