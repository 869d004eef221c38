"""Intervals for later rows, around predictions whose misses follow a known law."""

from dataclasses import replace

import numpy as np
import pytest

from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.folds import folds
from bagging_core.predictor.period import period_of, prediction_widths
from tests.support.series import dated, sales


@pytest.fixture(scope="module")
def shops():
    frame, truth = sales(1_200, noise=0.1)
    return dated(frame), truth


def validated(data, predicted):
    dealt = folds(data)
    return CrossValidation.of_outputs(data, dealt, [predicted[test, None] for _, test in dealt])


def test_relative_noise_gives_relative_widths_also_past_all_that_was_tested(shops):
    predicted = np.array([300.0, 1e4])
    widths = prediction_widths(validated(*shops))
    assert widths.at(predicted) == pytest.approx(0.1645 * predicted, rel=0.25)
    assert widths.coverage() == pytest.approx(0.9, abs=0.03)


def test_even_noise_gives_even_widths(shops):
    data, truth = shops
    data = replace(data, y=truth + np.random.default_rng(1).normal(size=len(truth)))
    validation = validated(data, truth)
    halves, period = prediction_widths(validation).at(np.array([50.0, 1e4])), period_of(validation)
    halfway = period.stretch(np.array(period.last + period.reach / 2))
    assert halves * halfway == pytest.approx(1.645, rel=0.1) and halfway < 1.2


def test_misses_that_grow_with_the_distance_widen_the_intervals(shops):
    data, truth = shops
    ahead = np.arange(len(truth)) % 600 / 600
    noise = np.random.default_rng(2).normal(size=len(truth)) * np.sqrt(1 + 14 * ahead)
    assert 7 < period_of(validated(replace(data, y=truth + noise), truth)).growth < 28
