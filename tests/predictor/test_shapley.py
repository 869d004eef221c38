from dataclasses import replace
from functools import partial
from itertools import product
from math import comb

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.datasets.dataset import numeric_features
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.models.mix.fitting import validate_mix
from bagging_core.predictor import shapley
from bagging_core.predictor.background import make_background
from bagging_core.predictor.explanation import sample_values
from bagging_core.predictor.shapley import shapley_values
from tests.support.mixes import curved
from tests.support.rows import orders
from tests.support.traps import Maker


def brute_force(output, row, background, column_of):
    """By the definition: each column's gain, weighted, over every set of the other columns."""
    count = column_of.max() + 1
    sets = np.array(list(product([False, True], repeat=count)))
    mixed = np.where(sets[:, None, column_of], row, background)
    worth = output(mixed.reshape(-1, len(row))).reshape(len(sets), -1).mean(axis=1)
    weights = np.array([1 / (count * comb(count - 1, size)) for size in range(count)])
    return [weights[sets[~has].sum(axis=1)] @ (worth[has] - worth[~has]) for has in sets.T]


def walked(output, X, background, column_of, **options):
    shown = np.zeros(len(X), int)
    return shapley_values(lambda x: output(x)[:, None], X, shown, background, column_of, **options)


@pytest.fixture(scope="module")
def mixed():
    return analyze(orders(400), "spend", effort="quick", time=False)


def test_pairs_of_columns_are_exact_and_needless_steps_are_not_taken(monkeypatch):
    random, column_of, asked = np.random.default_rng(0), np.array([0, 1, 1, 2, 3, 4]), []
    X, background = random.integers(0, 3, (9, 6)) * 1.0, random.integers(0, 3, (5, 6)) * 1.0
    X[0], X[1:, 5], background[1:, 5] = background[0], np.nan, np.nan

    def output(x):
        asked.append(len(x))
        return x[:, 0] * x[:, 1] * x[:, 2] + (x[:, 3] > x[:, 0]) + np.isnan(x[:, 5])

    exact = [brute_force(output, row, background, column_of) for row in X]
    monkeypatch.setattr(shapley, "BLOCK_STEPS", 120)
    monkeypatch.setattr(shapley, "BATCH_ROWS", 7)
    asked.clear()
    is_read = np.arange(6) != 4
    assert np.allclose(walked(output, X, background, column_of, is_read=is_read), exact)
    assert sum(asked) < 0.5 * len(X) * 2 * len(background) * 5
    assert not walked(output, background[:1], background[:1], column_of).any()


def test_orders_are_unbiased_where_many_columns_interact():
    random, column_of = np.random.default_rng(1), np.arange(6)
    row, background = random.normal(size=(1, 6)) + 1, random.normal(size=(8, 6))

    def output(x):
        return np.tanh(x @ np.arange(6) / 4) + x[:, :4].min(axis=1)

    found = np.vstack([walked(output, row, background, column_of, seed=k) for k in range(200)])
    miss = found.mean(axis=0) - brute_force(output, row[0], background, column_of)
    assert found.std(axis=0).min() > 0.003
    assert (np.abs(miss) < 4 * found.std(axis=0) / np.sqrt(len(found))).all()


def test_the_mix_agrees_with_brute_force_within_the_error_that_it_states(mixed):
    predictor, new = mixed.predictor(), orders(64, seed=1)
    X = predictor.schema.encode(predictor.read(new))[0]
    column_of = pd.factorize(np.array([x.column for x in predictor.schema.features]))[0]
    found = predictor.explain_rows(X, predictor.route(X))
    assert found.columns == ("size", "plan", "day", "rate") and X.shape[1] > 4

    def output(rows):
        return predictor.variants[0].outputs(rows)[:, 0]

    exact = [brute_force(output, row, predictor.background, column_of) for row in X[::8]]
    worst = np.abs(found.contributions[::8] - exact).max(axis=1)
    assert 0.4 < found.error / np.sqrt(np.mean(worst**2)) < 2.5
    assert found.error < 0.03 * np.abs(exact).max(axis=1).mean()
    assert found.size_text(found.error, 1) in found.error_sentence


@pytest.mark.parametrize("power", [1.4, 3])
def test_a_calibrated_mix_is_near_brute_force_bag_by_bag_or_whole(power):
    data = curved(200, n_classes=3)
    mix = validate_mix(data, effort="quick").model()
    mix = replace(mix, vote=replace(mix.vote, power=power))
    background, X = make_background(data.X, data.features, mix.outputs), data.X[:4]
    column_of, totals = np.arange(5), mix.outputs(X)[:, 2] - mix.outputs(background)[:, 2].mean()
    sample = partial(sample_values, mix, background, column_of, X, np.full(4, 2), totals)
    found = np.mean([sample(count) for count in range(20)], axis=0)
    exact = [brute_force(lambda x: mix.outputs(x)[:, 2], row, background, column_of) for row in X]
    assert np.allclose(found.sum(axis=1), totals, rtol=1e-12)
    assert np.linalg.norm(found - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_they_are_the_values_that_shap_computes():
    import shap

    frame = orders(400).drop(columns=["day", "plan"]).assign(noise=np.arange(400) * 7 % 11)
    predictor = analyze(frame, "spend", members=20).predictor()
    X, model = predictor.schema.encode(predictor.read(frame))[0][:20], predictor.variants[0].model
    # On three columns it tries every set of them, and is exact.
    explainer = shap.KernelExplainer(lambda rows: model.outputs(rows)[:, 0], predictor.background)
    theirs, ours = (
        explainer.shap_values(X, l1_reg=False, silent=True),
        predictor.explain(frame[:20]),
    )
    assert np.allclose(ours.pop("baseline"), explainer.expected_value)
    assert (ours.to_numpy() - theirs).std() < 0.03 * theirs.std()


def test_a_row_adds_up_whatever_rows_come_with_it(mixed):
    new = orders(12, seed=2).set_axis(list("abcdefghijkl"))
    new.loc["c", "plan"] = "never seen"
    found = mixed.explain(new)
    assert list(found) == ["baseline", *mixed.used] and found.index.equals(new.index)
    assert np.allclose(found.sum(axis=1), mixed.predict(new).prediction, rtol=1e-12)
    assert np.allclose(mixed.explain(new.loc[["k", "c"]]), found.loc[["k", "c"]], atol=1e-4)
    assert found.baseline.iloc[0] == pytest.approx(orders(400).spend.mean(), rel=0.02)


@pytest.mark.parametrize("learner", [x for x in LEARNERS if "classification" in LEARNERS[x].makers])
def test_every_learner_adds_up_to_the_probability_of_the_predicted_class(learner):
    frame = orders(90).drop(columns="day")
    frame["spend"] = pd.qcut(frame.spend, 3, labels=["low", "middle", "high"]).astype(str)
    analysis = analyze(frame, "spend", learner=learner, members=3)
    predicted = analysis.predict(frame[:15])
    chances = [row[f"probability_{row.prediction}"] for _, row in predicted.iterrows()]
    assert np.allclose(analysis.explain(frame[:15]).sum(axis=1), chances, atol=1e-9)


def test_each_row_is_explained_by_the_model_that_predicts_it():
    make = Maker(3)
    frame = make.leaking()
    analysis = analyze(frame, make.target, members=5)
    new = frame[:40].copy()
    new.loc[:9, make.special] = np.nan
    found = analysis.explain(new, use=make.special)
    positive = analysis.predict(new, use=make.special)[
        f"probability_{analysis.classes[analysis.positive]}"
    ]
    assert np.allclose(found.sum(axis=1), positive)
    assert not found[make.special][:10].any() and found[make.special][10:].all()
    assert make.special not in analysis.explain(new.drop(columns=make.special), use=make.special)


@pytest.mark.parametrize("n_rows", [12, 60, 3000])
def test_the_background_holds_no_row_but_keeps_means_gaps_and_what_goes_together(n_rows):
    random = np.random.default_rng(n_rows)
    size = random.lognormal(size=n_rows)
    X = np.column_stack([size, size**2, random.normal(size=n_rows), np.full(n_rows, 0.1)])
    X[::3, 2] = np.nan
    background = make_background(
        X, numeric_features("abcd"), lambda x: np.sqrt(x[:, :2].prod(1, keepdims=True))
    )
    assert len(background) <= n_rows / 5 and not np.isin(background[:, :3], X).any()
    assert (background[:, 3] == 0.1).all()
    assert background[:, 0].mean() == pytest.approx(size.mean(), rel=0.03)
    assert abs(np.isnan(background[:, 2]).mean() - 1 / 3) <= 0.5 / len(background)
    assert np.corrcoef(background[:, 0] ** 2, background[:, 1])[0, 1] > 0.98
