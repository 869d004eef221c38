"""Rows beyond the training range: the mix's lines, the marks and the intervals."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bagging_core import AutoBagRegressor, analyze, load_model
from bagging_core.evaluation.residuals import piled_bounds
from bagging_core.models.mix.fitting import validate_mix
from bagging_core.models.ranges import fit_lines, fit_ranges
from tests.support.mixes import dataset, fit_mix


def generated(law, n_rows=300, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 2))
    return dataset(X, law(X[:, 0]) + X[:, 1] + random.normal(0, 0.3, n_rows))


@pytest.mark.parametrize(
    ("law", "carries"),
    [
        (lambda x: -2 * x, True),
        (lambda x: 0 * x, False),
        (lambda x: np.tanh(2 * x), False),
        (lambda x: 2.0 * (x > 0.7), False),
        (lambda x: np.minimum(x, 0.8), False),
        (np.square, False),
    ],
)
def test_only_a_line_carries_on(law, carries):
    found = []
    for seed in range(20):
        data = generated(law, 1_000, seed)
        lines = fit_lines(data, data.X, np.arange(2))
        found.append(np.isfinite(lines.ends[1, lines.columns == 0]).any())
    assert np.mean(found) == pytest.approx(float(carries), abs=0.1)


@pytest.mark.parametrize("unit", [1e-100, 1, 1e200])
def test_the_slopes_are_those_of_least_squares_in_any_unit(unit):
    data = generated(lambda x: 3 * x)
    exact = np.linalg.lstsq(np.column_stack([data.X, np.ones(300)]), data.y)[0][:2]
    slopes = fit_ranges(replace(data, X=data.X * unit)).slopes
    np.testing.assert_allclose(slopes * unit, exact, rtol=0.005)


def test_the_mix_follows_a_line_and_not_a_curve_that_levels_off():
    far = np.array([[40.0, 0], [-40, 0]])
    line, level = (
        fit_mix(generated(law), effort="quick").outputs(far)[:, 0]
        for law in (lambda x: 3 * x, lambda x: 3 * np.tanh(2 * x))
    )
    np.testing.assert_allclose(line, [120, -120], rtol=0.03)
    np.testing.assert_allclose(level, [3, -3], atol=3)


def test_one_typing_error_does_not_ruin_the_score():
    data = generated(lambda x: 3 * x)
    data.X[7, 0] = 9_999
    assert validate_mix(data, effort="quick").validation.score.mean > 0.7


def test_a_target_stops_where_it_piles_up():
    data = generated(lambda x: 3 * x)
    model = AutoBagRegressor("quick").fit(data.X, np.minimum(data.y + 98, 100))
    new = np.array([[2.0, 2], [30, 0]])
    assert model.predict(new).max() == model.predict_interval(new).max() == 100


def test_a_thin_tail_or_a_level_just_reached_is_no_pile():
    assert piled_bounds(np.random.default_rng(0).binomial(8, 0.5, 5_000) + 0.0) is None
    assert piled_bounds(np.minimum(np.arange(100.0), 80)) is None


@pytest.mark.parametrize("law", [lambda x: 3 * x, np.square, np.tanh])
def test_intervals_widen_with_the_distance_and_hold_the_truth(law):
    data, x = generated(law), np.array([0.0, 5, 10])
    model = AutoBagRegressor("quick").fit(data.X, data.y)
    low, high = model.predict_interval(np.column_stack([x, 0 * x])).T
    assert (np.diff(high - low) > 0).all()
    assert ((low < law(x)) & (law(x) < high)).all()


@pytest.mark.parametrize("has_classes", [False, True])
def test_one_far_row_is_marked_and_an_ordinary_file_keeps_its_columns(has_classes):
    data = generated(lambda x: 3 * x)
    table = pd.DataFrame(data.X, columns=["a", "b"]).assign(y=data.y > 0 if has_classes else data.y)
    analysis = analyze(table, "y", effort="quick")
    new = pd.DataFrame(generated(np.sin, 100, 1).X, columns=["a", "b"])
    ordinary = analysis.predict(new)
    new.loc[3, "a"], new.loc[5] = 50, -1e100
    found = analysis.predict(new)
    assert list(found) == [*ordinary, "far_outside_range"]
    assert found["far_outside_range"][lambda x: x != ""].to_dict() == {3: "a", 5: "a, b"}
    assert any("2 rows lie far outside" in note for note in found.attrs["notes"])
    pd.testing.assert_frame_equal(load_model(analysis.model_file()).predict(new), found)
