import numpy as np
import pytest
from scipy import stats

from bagging_core.evaluation.intervals import (
    Estimate,
    as_accuracy,
    clustered_margin,
    estimate,
    margin_of_mean,
    mean_of,
)

FIVE_FOLDS = [(np.arange(80), np.arange(20))] * 5


def test_the_corrected_interval_follows_its_formula():
    scores = np.array([0.8, 0.84, 0.79, 0.9, 0.85])
    margin = stats.t.ppf(0.975, 4) * np.sqrt((1 / 5 + 20 / 80) * scores.var(ddof=1))
    assert estimate(scores, FIVE_FOLDS).margin == pytest.approx(margin)
    assert estimate([0.02, 0.021, 0.02, 0.019, 0.02], FIVE_FOLDS).beyond_chance
    assert not estimate(scores - scores[::-1] + 0.02, FIVE_FOLDS).beyond_chance
    assert not estimate([0.3], FIVE_FOLDS[:1]).beyond_chance


def test_folds_that_agree_by_luck_still_get_wilsons_interval():
    wilson = stats.binomtest(40, 40).proportion_ci(method="wilson")
    found = as_accuracy(Estimate(1.0, 1.0, 1.0), 40)
    assert (found.low, found.high) == pytest.approx(tuple(wilson))


def test_the_margin_of_a_mean_is_students():
    values = np.random.default_rng(0).normal(size=(3, 12))
    low, high = stats.ttest_1samp(values, 0, axis=1).confidence_interval()
    assert margin_of_mean(values) == pytest.approx((high - low) / 2)
    assert mean_of(values[0]).low == pytest.approx(low[0])


def test_copies_of_a_row_are_no_further_evidence():
    values = np.random.default_rng(0).normal(size=12)
    tripled = clustered_margin(np.repeat(values, 3), np.repeat(np.arange(12), 3))
    assert tripled == pytest.approx(margin_of_mean(values))
