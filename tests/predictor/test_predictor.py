import gc
import weakref

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from bagging_core import analyze
from bagging_core.datasets.dataset import Dataset, Feature
from bagging_core.predictor.threshold import Threshold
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


@pytest.mark.parametrize("rare", ["a", "z"])
def test_new_rows_of_a_rare_class_are_scored_by_their_ranking(rare):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(900, 2)), columns=["u", "v"])
    frame["y"] = np.where(frame.u + random.normal(size=900) > 2, rare, "m")
    predictor, new = analyze(frame[:400], "y", learner="linear", members=3).predictor(), frame[400:]
    found = predictor.predict_table(predictor.read(new))
    chances, is_hit = found.added[f"probability_{rare}"].to_numpy(), (new.y == rare).to_numpy()
    share = is_hit[np.argsort(-chances)[:50]].sum() / is_hit.sum()
    auc = metrics.roc_auc_score(is_hit, chances)
    assert found.score.sentence.endswith(f'{share:.0%} of the rows of "{rare}" (AUC {auc:.2f}).')


def test_the_new_rows_score_says_that_it_ignores_a_threshold():
    make = Maker(0)
    analysis = analyze(frame := make.ordinary_classes(), make.target, members=3)
    for threshold in (None, Threshold("yes", 0.1)):
        notes = analysis.with_threshold(threshold).predict(frame).attrs["notes"]
        assert ("of the likelier class" in " ".join(notes)) == bool(threshold)
