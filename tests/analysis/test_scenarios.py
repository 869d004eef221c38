"""Groups, leaks and wild values: each question has its own score and its own model."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze, load_model
from bagging_core.analysis.classes import confusion
from bagging_core.audit.extremes import find_extremes
from bagging_core.datasets.dataset import Dataset, numeric_features
from tests.support.traps import Maker


def shops(weeks, first_shop=0, seed=0):
    """Every shop has its own level, which nothing but its name shows."""
    shop = np.tile(np.arange(first_shop, first_shop + 30), weeks)
    random = np.random.default_rng(seed)
    level = np.random.default_rng(1).normal(0, 100, 60)[shop]
    offer = random.uniform(0, 10, len(shop))
    sales = level + 10 * offer + random.normal(0, 5, len(shop))
    return pd.DataFrame({"shop": [f"S{k}" for k in shop], "offer": offer, "sales": sales})


def test_known_and_new_groups_each_get_their_model():
    result = analyze(shops(20), "sales", group="shop", members=20)
    new, known = result.scores
    assert new.bagged < 0.2 and known.known_groups and known.bagged > 0.95
    later = pd.concat([shops(3, seed=2), shops(3, first_shop=30, seed=3)])
    predicted = result.predict(later)
    misses, widths = (
        (predicted.prediction - later.sales).abs(),
        predicted.upper_90 - predicted.lower_90,
    )
    assert misses[:90].mean() < 15 < 50 < misses[90:].mean()
    assert widths[:90].max() < widths[90:].min() / 3
    assert '90 rows are predicted by the model for a new "shop".' in predicted.attrs["notes"]
    nameless = result.predict(later.drop(columns="shop"))
    assert list(nameless.prediction[90:]) == list(predicted.prediction[90:])


def test_a_subject_column_that_is_left_out_still_makes_the_groups():
    make = Maker(1)
    result = analyze(make.grouped(), make.target, ignore=[make.special], members=10)
    assert result.headline.split == "groups" and result.headline.bagged < 0.7


@pytest.fixture(scope="module")
def leaking():
    make = Maker(2)
    frame = make.leaking()
    return frame, make.special, analyze(frame[:-100], make.target, members=20)


@pytest.mark.parametrize("rows", [1, 8, 100])
@pytest.mark.parametrize("unfilled", [0.0, np.nan])
def test_a_leak_that_is_not_filled_in_yet_is_not_used(leaking, rows, unfilled):
    frame, column, result = leaking
    without = result.predict(frame[-rows:].drop(columns=column))
    found = result.predict(frame[-rows:].assign(**{column: unfilled}), use=column)
    assert list(found.probability_yes) == list(without.probability_yes)


def test_a_leak_returns_only_when_it_is_asked_for(leaking):
    frame, column, result = leaking
    without = result.predict(frame[-100:].drop(columns=column))
    for model in (result, load_model(result.model_file())):
        assert list(model.predict(frame[-100:]).probability_yes) == list(without.probability_yes)
        assert column not in model.explain(frame[-2:])
        assert model.explain(frame[-20:], use=column)[column].any()
        with pytest.raises(InputError, match=f'cannot use "other". It left out "{column}"'):
            model.predict(frame[-100:], use="other")
    found = result.predict(frame[-100:], use=[column])
    assert (found.prediction == found[result.data.target]).all()
    assert any(f'with "{column}", filled here' in note for note in found.attrs["notes"])


def test_a_leak_can_be_put_back_and_a_set_up_keeps_either_choice(leaking):
    frame, column, result = leaking
    kept = analyze(frame, result.data.target, use=column, members=5)
    assert kept.headline.bagged == 1 and kept.scores[1].without == kept.leaking == (column,)
    assert column in analyze(frame, setup=kept.setup.to_dict()).used
    harmless = frame.assign(**{column: np.random.default_rng(0).random(len(frame))})
    assert column not in analyze(harmless, setup=result.setup.to_dict()).used


def test_wild_targets_are_named_and_scored_both_ways():
    make = Maker(3)
    frame = make.ordinary_numbers()
    clean = analyze(frame.drop([17, 40]), make.target, members=10).headline
    frame.loc[[17, 40], make.target] = 31_740, -2_500
    result = analyze(frame, make.target, members=10)
    assert "31,740 in row 18 and −2,500 in row 41" in result.notes[0]
    assert result.headline.bagged == clean.bagged and result.scores[1].bagged < 0.1
    kept = analyze(frame, make.target, members=10, keep_extremes=True)
    assert kept.scores == result.scores[::-1]


@pytest.mark.parametrize("tail", ["lognormal", "pareto", "zero-inflated"])
def test_a_long_tail_is_not_wild(tail):
    alarms = 0
    for seed in range(200):
        random = np.random.default_rng(seed)
        y = random.pareto(1.5, 500) if tail == "pareto" else random.lognormal(0, 2, 500)
        y *= random.random(500) < (0.1 if tail == "zero-inflated" else 1)
        alarms += len(find_extremes(Dataset("", y[:, None], y, numeric_features("x"), "y"))) > 0
    assert alarms <= 2


def test_uneven_groups_leave_the_figures_in_agreement():
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(12), [200, 90, *[8] * 10])
    frame = pd.DataFrame({"who": group, "x": random.normal(size=len(group))})
    labels = np.array(list("aabbcabcabca"))[group]
    result = analyze(frame.assign(y=labels), "y", group="who", members=6)
    assert confusion(result.validation).accuracy == pytest.approx(result.headline.bagged)
    prices = random.lognormal(0, 0.7, len(group))
    assert (
        -0.03 < analyze(frame.assign(y=prices), "y", group="who", members=3).headline.baseline < 0
    )


def test_an_even_vote_answers_the_rarer_class_in_every_figure():
    make = Maker(1)
    frame = make.noise().assign(y=make.coin(chance=0.4))
    result = analyze(frame, "y", members=2)
    assert confusion(result.validation).accuracy == pytest.approx(result.headline.bagged)
    predicted = result.predict(make.noise())
    assert set(predicted.prediction[predicted.probability_yes == 0.5]) == {"yes"}


def test_clearly_worse_than_guessing_is_said_and_balanced_bags_are_not_blamed_on_bagging():
    make = Maker(1)
    noise = analyze(make.noise().assign(y=make.random.normal(size=make.rows)), "y", members=2)
    assert noise.notes[1].startswith("That is clearly worse than")
    balanced = analyze(make.rare_noise(), make.target, members=10, balanced=True)
    assert not any(note.startswith("Bagging") for note in balanced.notes)
