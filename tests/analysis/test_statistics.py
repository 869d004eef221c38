"""Scores, intervals and importances against closed forms and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagging_core import InputError, analyze
from bagging_core.analysis.classes import class_curves, confusion
from bagging_core.analysis.explain import importance
from bagging_core.datasets.dataset import Dataset, numeric_features
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.evaluation import folds
from bagging_core.models import plan
from bagging_core.predictor.threshold import Threshold
from tests.support.traps import Maker


def test_one_model_and_guessing_score_as_in_scikit_learn():
    make = Maker(0)
    result = analyze(make.ordinary_numbers(), make.target, learner="linear", members=5)
    data, splits = result.data, result.validation.folds
    line = make_pipeline(StandardScaler(), Ridge())
    for ours, model in (
        (result.headline.single, line),
        (result.headline.baseline, DummyRegressor()),
    ):
        passes = [
            cross_val_predict(model, data.X, data.y, cv=splits[k : k + 5]) for k in (0, 5, 10)
        ]
        assert ours == pytest.approx(np.mean([metrics.r2_score(data.y, one) for one in passes]))


def test_class_figures_match_scikit_learn():
    make = Maker(0)
    result = analyze(make.ordinary_classes(), make.target, learner="tree")
    held = result.validation.pooled
    y, chance = result.data.y[held.rows], held.outputs[:, 1]
    assert sorted(held.rows) == sorted(3 * list(range(result.rows_used)))
    counts = confusion(result.validation, Threshold("yes", 0.3))
    assert (counts.counts == metrics.confusion_matrix(y, chance >= 0.3)).all()
    assert counts.balanced_accuracy == pytest.approx(
        metrics.balanced_accuracy_score(y, chance >= 0.3)
    )
    expected = metrics.precision_recall_fscore_support(y, chance >= 0.3)[:3]
    assert np.allclose([counts.precision, counts.recall, counts.f1], expected)

    def by_fold(metric):
        scores = [metric(y[held.fold == k], chance[held.fold == k]) for k in range(15)]
        return np.average(scores, weights=np.bincount(held.fold))

    curves = class_curves(result.validation, 1)
    assert curves.roc_area == pytest.approx(by_fold(metrics.roc_auc_score))
    assert curves.average_precision == pytest.approx(by_fold(metrics.average_precision_score))
    entry = result.to_dict()["scores"][0]
    assert (entry["auc"], entry["brier"]) == pytest.approx(
        (curves.roc_area, 2 * np.mean((chance - y) ** 2))
    )


def test_noise_gets_no_importance_beside_a_weak_flag():
    random = np.random.default_rng(0)
    label = random.random(1000) < 0.5
    flag = np.where(label == (random.random(1000) < 0.75), "yes", "no")
    frame = pd.DataFrame(
        {"flag": flag, "noise": random.random(1000), "y": np.where(label, "a", "b")}
    )
    found = analyze(frame, "y", learner="tree").measure_importance()
    # A full tree answers as one training row with that flag does: right 0.75² + 0.25² of the time.
    assert found["flag"].mean == pytest.approx(0.625 - 0.5, abs=0.04)
    assert abs(found["noise"].mean) < 0.02 and not found["noise"].beyond_chance


def test_importance_is_the_same_when_the_models_are_too_large_to_keep(monkeypatch):
    make = Maker(0)
    frame = make.ordinary_numbers()
    kept = analyze(frame, make.target, members=10).importance
    monkeypatch.setattr(importance, "MAX_KEPT_SIZE", 0)
    assert analyze(frame, make.target, members=10).importance == kept


def noisy_line(random, rows, grows=False):
    x = random.uniform(0, 10, rows)
    return pd.DataFrame({"x": x, "y": x + random.normal(size=rows) * (x / 5 if grows else 1)})


def covered(result, fresh):
    predicted = result.predict(fresh)
    return predicted.y.between(predicted.lower_90, predicted.upper_90)


@pytest.mark.parametrize("learner", ["tree", "neighbours", "linear"])
def test_intervals_cover_nine_fresh_rows_in_ten(learner, monkeypatch):
    monkeypatch.setattr(folds, "SMALL_REPEATS", 1)
    found, claimed = [], []
    for seed in range(6):
        random = np.random.default_rng(seed)
        result = analyze(noisy_line(random, 500), "y", learner=learner, members=20)
        found.append(covered(result, noisy_line(random, 2000)).mean())
        claimed.append(result.residuals.widths.coverage())
    assert 0.87 <= np.mean(found) <= 0.93
    assert np.mean(claimed) == pytest.approx(np.mean(found), abs=0.02)


def test_intervals_widen_where_the_errors_do():
    random = np.random.default_rng(0)
    result = analyze(noisy_line(random, 3000, grows=True), "y", members=20, min_leaf=20)
    fresh = noisy_line(random, 6000, grows=True)
    inside = covered(result, fresh)
    assert 0.85 < inside[fresh.x < 3].mean() < 0.95 and 0.85 < inside[fresh.x > 7].mean() < 0.95


def test_a_large_table_bounds_its_bags_and_says_so(monkeypatch):
    monkeypatch.setattr(plan, "MAX_BAG", 100)
    frame = noisy_line(np.random.default_rng(0), 500)
    result = analyze(frame, "y", members=5)
    assert result.plan.fit(result.data).ensemble.bags_.size == 100
    assert any("at most 100 rows and each leaf at least 5" in note for note in result.notes)
    chosen = analyze(frame, "y", members=5, bag_size=300)
    assert chosen.plan.fit(chosen.data).ensemble.bags_.size == 300


def test_a_slow_learner_is_bounded_instead_of_refused():
    bound = LEARNERS["svm"].max_bag
    y = np.arange(2 * bound) % 2
    X = np.random.default_rng(0).normal(size=(2 * bound, 1)) + 8 * y[:, None]
    data = Dataset("two clumps", X, y, numeric_features(["x"]), "side", ("left", "right"))
    result = analyze(data, learner="svm", members=2)
    assert result.headline.bagged > 0.99 and result.headline.single > 0.99
    assert any(f"at most {bound:,} rows" in note for note in result.notes)


def test_progress_only_rises_and_can_cancel():
    make, seen = Maker(0), []
    frame = make.leaking()
    analyze(frame, make.target, members=5, progress=seen.append)
    assert min(np.diff(seen)) > -1e-9 and max(np.diff(seen)) < 0.1 and seen[-1] == pytest.approx(1)

    def cancel(done):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze(frame, make.target, members=5, progress=cancel)


def test_folds_with_a_constant_target_flatter_nobody():
    frame = Maker(0).noise(300).assign(y=[0.0] * 299 + [5.5])
    score = analyze(frame, "y", task="regression", members=np.int64(5)).headline
    assert score.baseline == pytest.approx(0, abs=0.02) and score.bagged < 0.02


def test_the_largest_float_is_a_value_for_trees_and_a_clear_error_for_lines():
    frame = noisy_line(np.random.default_rng(0), 200).assign(z=np.arange(200) % 7 / 3)
    frame.loc[:4, "x"] = 1.7e308
    assert analyze(frame, "y", members=5).headline.bagged > 0.7
    with pytest.raises(InputError, match=r'"x" holds numbers too large'):
        analyze(frame, "y", learner="linear")
