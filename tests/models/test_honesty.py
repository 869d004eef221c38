"""Nothing that the mix chooses is scored on the rows that chose it."""

from dataclasses import replace

import numpy as np
import pytest

from bagging_core.evaluation.folds import validation_folds
from bagging_core.models.encoding import fit_encoding
from bagging_core.models.mix.components import Component, Stage, fit_component
from bagging_core.models.mix.fitting import lay_out, validate_mix
from bagging_core.models.mix.vote import fit_vote
from benchmarks.honesty import generate, trial
from tests.support.mixes import curved, dataset, loss

pytestmark = pytest.mark.slow


def test_reported_losses_and_intervals_hold_on_fresh_rows():
    reported, actual, _, covered = np.mean([trial("curved", 3 * k + 1, False) for k in range(6)], 0)
    assert actual < 0.7
    assert reported > 0.97 * actual
    assert 0.88 < covered < 0.95


@pytest.mark.parametrize("has_classes", [False, True])
def test_on_noise_it_guesses_and_claims_nothing(has_classes):
    _, actual, claims, _ = np.mean([trial("noise", 3 * k + 1, has_classes) for k in range(3)], 0)
    assert actual < 1.05
    assert not claims


@pytest.mark.parametrize("structure", ["copies", "groups"])
def test_rows_that_belong_together_earn_nothing_from_each_other(structure):
    data, unit_of = generate("noise", 0, 60, False, 0), np.arange(300) // 5
    data = data.take(unit_of)
    assert validate_mix(data, effort="quick").validation.score.mean > 0.8
    honest = validate_mix(replace(data, **{structure: unit_of}), effort="quick")
    assert honest.validation.score.mean < 0.05


def test_by_time_no_output_depends_on_its_own_or_later_targets():
    data = replace(curved(300), time=np.arange(300.0))
    changed = replace(data, y=np.where(data.time < 150, data.y, -data.y))
    before, after = (validate_mix(one, effort="quick") for one in (data, changed))
    pairs = zip(before.validation.results, after.validation.results, strict=True)
    assert [np.array_equal(a.outputs, b.outputs) for a, b in pairs] == [1, 1, 1, 0, 0]


def test_by_time_the_vote_goes_to_what_follows_a_trend():
    random, time = np.random.default_rng(0), np.arange(360.0)
    X = np.column_stack([time, random.normal(size=360)])
    y = time / 20 + X[:, 1] + random.normal(0, 0.3, 360)
    mix = validate_mix(dataset(X[:300], y[:300], time=time[:300])).model()
    assert mix.weights["Linear models"] > 0.7
    assert loss(mix.outputs(X[300:]), y[300:]) < 0.25


@pytest.mark.parametrize("structure", [{}, {"groups": np.arange(90) // 4}, {"time": np.arange(90)}])
def test_a_folds_tuning_folds_never_hold_its_test_rows(structure):
    data = replace(curved(90), **structure)
    layout = lay_out(data, validation_folds(data), 3)
    for own in layout.scored:
        advising = np.concatenate([layout.folds[k][1] for k in layout.tuning[own]])
        assert set(advising) <= set(layout.folds[own][0])


def test_a_fold_stops_where_its_tuning_folds_did_best():
    class Replayed(Component):
        def train(self, losses, place):
            for stage, own in enumerate(np.reshape(losses, (3, 2))):
                yield Stage(own, lambda step, stage=stage: 2 * stage + step)

    curves = [[9, 1, 9, 9, 0, 0], [9, 8, 7, 6, 5, 9], [9, 9, 2, 9, 9, 9]]
    chosen = fit_component(curves, [[1], [0], [0, 1]], (0, Replayed(stages=(2, 2, 2))))
    assert chosen == [4, 1, 1]


def test_a_rare_labels_encoding_does_not_hold_its_own_target():
    random = np.random.default_rng(0)
    data = dataset(random.integers(0, 500, (1000, 1)), random.normal(size=1000), levels={0: 500})
    encoding, encoded = fit_encoding(data, np.arange(1), 0)
    assert np.corrcoef(encoding.encode(data.X)[:, 0], data.y)[0, 1] > 0.5
    assert abs(np.corrcoef(encoded[:, 0], data.y)[0, 1]) < 0.1


def test_weights_are_inverse_to_the_variances_of_independent_misses():
    random = np.random.default_rng(0)
    y = random.normal(0, 100, 50_000)
    outputs = [(y + random.normal(0, spread, len(y)))[:, None] for spread in (1, 2, 30)]
    vote = fit_vote(outputs, y, np.zeros(3, bool), np.ones(len(y)), "rmse")
    np.testing.assert_allclose(vote.weights, [0.8, 0.2, 0], atol=0.01)


def test_by_time_a_risky_component_needs_a_clear_lead():
    random = np.random.default_rng(0)
    y = random.normal(0, 100, 50_000)
    outputs = [(y + random.normal(size=len(y)))[:, None] for _ in range(2)]
    vote = fit_vote(outputs, y, np.zeros(2, bool), np.ones(len(y)), "rmse", np.array([0, 2.0]))
    np.testing.assert_allclose(vote.weights, [0.75, 0.25], atol=0.01)


def test_overconfident_probabilities_are_calibrated():
    random = np.random.default_rng(0)
    chances = random.dirichlet(np.ones(3), 20_000)
    y = (random.random((20_000, 1)) > chances.cumsum(axis=1)).sum(axis=1)
    bold = chances**2 / (chances**2).sum(axis=1, keepdims=True)
    vote = fit_vote([bold], y, np.zeros(1, bool), np.ones(len(y)), "brier")
    assert np.abs(vote.calibrated(bold) - chances).mean() < 0.01
