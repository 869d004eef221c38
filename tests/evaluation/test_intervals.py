from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from bagging_core.evaluation.cross_validation import CrossValidation, cross_validate
from bagging_core.evaluation.folds import folds, validation_folds
from bagging_core.evaluation.intervals import clustered_margin, margin_of_mean, mean_of
from bagging_core.evaluation.measures import MEASURES
from benchmarks.honesty import STRUCTURES, Line, score_coverage, structured


def answering(data, is_right, dealt=None):
    outputs, dealt = np.eye(2)[np.where(is_right, data.y, 1 - data.y)], dealt or folds(data)
    return CrossValidation.of_outputs(data, dealt, [outputs[test] for _, test in dealt])


@pytest.mark.parametrize("structure", STRUCTURES)
def test_intervals_hold_the_true_score_about_95_times_in_100(structure):
    # One measure's share of 150 tables has a standard error of 0.018, so they are also pooled.
    shares = list(score_coverage(structure, 150, (400, 2_100), 30_000).values())
    assert min(shares) >= 0.9 and 0.93 <= np.mean(shares) <= 0.98


@pytest.mark.parametrize("right", [400, 300])
def test_the_accuracy_of_independent_rows_gets_wilsons_interval_however_often_dealt(right):
    data = structured("rows", 400, True, 0)
    wilson = pytest.approx(stats.binomtest(right, 400).proportion_ci(method="wilson"), abs=5e-4)
    for dealt in (folds(data), validation_folds(data)):
        assert answering(data, np.arange(400) < right, dealt).score.ends == wilson


@pytest.mark.parametrize("structure", ["copies", "groups"])
def test_repeating_every_row_narrows_no_interval(structure):
    data, rows = structured("rows", 200, False, 0), np.repeat(np.arange(200), 4)
    repeated = replace(data.take(rows), **{structure: rows})
    once, often = (cross_validate(Line.fit, x, folds(x)).score for x in (data, repeated))
    assert often.ends == pytest.approx(once.ends)


def test_a_gap_too_small_to_be_written_is_never_clear():
    data, rows = structured("rows", 100_000, True, 0), np.arange(100_000)
    ours, level, behind = (answering(data, rows < n) for n in (80_140, 80_100, 80_040))
    assert ours.lead_over(level).is_level and not ours.lead_over(level).beyond_chance
    assert ours.lead_over(behind).gap == "0.1 points" and ours.lead_over(behind).low > 0


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("key", ["auc", "average_precision", "balanced_accuracy", "log_loss"])
def test_a_row_moves_a_measure_by_the_slope_in_its_weight(key, n_classes):
    random = np.random.default_rng(0)
    y, weights = random.integers(0, n_classes, 30), random.exponential(size=30)
    outputs = random.integers(1, 4, (30, n_classes)) / 4
    value, moves = MEASURES[key].compute(y, outputs, weights, 1)
    nudged = [MEASURES[key].compute(y, outputs, x, 1)[0] for x in weights * (1 + 1e-6 * np.eye(30))]
    assert moves == pytest.approx((np.array(nudged) - value) / 1e-6, abs=1e-6)


def test_the_margin_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=(3, 12))
    low, high = stats.ttest_1samp(values, 0, axis=1).confidence_interval()
    assert margin_of_mean(values) == pytest.approx((high - low) / 2)
    assert mean_of(values[0]).low == pytest.approx(low[0])


def test_copies_of_a_row_are_no_further_evidence():
    values = np.random.default_rng(0).normal(size=12)
    tripled = clustered_margin(np.repeat(values, 3), np.repeat(np.arange(12), 3))
    assert tripled == pytest.approx(margin_of_mean(values))
