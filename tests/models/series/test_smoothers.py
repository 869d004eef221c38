from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from bagging_core import AutoBagRegressor, analyze, load_model
from bagging_core.models.mix.fitting import fit_folds
from bagging_core.models.series.fitting import History, fit_smoothers
from bagging_core.models.series.grid import STEPS, calendar_parts, usual_step
from bagging_core.models.series.seasons import fit_seasons
from tests.support.series import WEEK, dated, sales


def days(dates):
    return ((dates - pd.Timestamp("1970")) / pd.Timedelta("1D")).to_numpy()


def relative_miss(predicted, truth):
    return np.abs(np.ravel(predicted) / truth - 1).mean()


@pytest.mark.parametrize(
    ("frequency", "step"),
    [("30min", 1 / 48), ("B", 1), ("W", 7), ("ME", STEPS["month"]), ("QS", STEPS["quarter"])],
)
def test_the_step_is_found_despite_gaps(frequency, step):
    moments = days(pd.date_range("2001", periods=90, freq=frequency))
    moments = np.delete(moments, [3, 4, 5, 40, 77])
    assert usual_step(moments, np.zeros(85, int)) == pytest.approx(step)


def test_the_calendar_is_that_of_pandas():
    dates = pd.date_range("1965-12-25", periods=900, freq="53h")
    parts = calendar_parts(days(dates))
    for name in ("year", "month", "day", "hour"):
        assert parts[name].tolist() == getattr(dates, name).tolist()
    assert parts["weekday"].tolist() == dates.day_of_week.tolist()


def test_a_season_is_recovered_and_noise_gives_less_than_its_plain_means():
    noise, weights = np.random.default_rng(0).normal(size=(1, 420)), np.ones((1, 420))
    season = 10 * np.tile(WEEK - 1, 60)
    found = fit_seasons(season + np.arange(420) / 10 + noise, weights, [7.0])[0]
    assert found[0][1][0] == pytest.approx(season[:7], abs=0.4)
    noises = np.random.default_rng(1).normal(size=(20, 1, 420))
    shrunk = [fit_seasons(noise, weights, [7.0])[0][0][1] for noise in noises]
    assert np.std(shrunk) < noises.reshape(20, 60, 7).mean(axis=1).std()


@pytest.mark.parametrize("kept", [1.0, 0.6])
def test_the_mix_follows_each_series_trend_season_and_offers(kept):
    frame, truth = sales(offers=0.3)
    is_later = frame.index >= 630
    known = frame[~is_later].sample(frac=kept, random_state=0)
    model = AutoBagRegressor("quick").fit(known.iloc[:, :-1], known["sales"])
    assert relative_miss(model.predict(frame[is_later].iloc[:, :-1]), truth[is_later]) < 0.04
    assert sum(x for kind, x in model.kind_weights_.items() if "Smoothers" in kind) > 0.6


def test_tables_that_are_not_judged_by_time_get_no_smoother():
    data = replace(dated(sales(40)[0]), time=None)
    assert not any("Smoothers" in kind for kind in fit_folds(data, effort="quick").kinds)


def test_the_first_bagged_member_is_the_smoother_itself_and_the_others_differ():
    data = dated(sales(100)[0])
    later = data.X[-3:] + 5 * (np.arange(len(data.features)) == 0)
    one, bagged = (fit_smoothers(History.of(data), 0.3, n_members=n) for n in (1, 4))
    answers = bagged.answers(later, range(4))
    assert answers[0] == pytest.approx(one.answers(later, range(1))[0])
    assert len(np.unique(answers[:, 0])) == 4


@pytest.mark.parametrize("seed", range(12))
def test_odd_histories_give_finite_answers(seed):
    random = np.random.default_rng(seed)
    data = dated(sales(60)[0])
    data = data.take(random.permutation(data.n_rows)[: random.choice([1, 2, 5, 30, 180])])
    X, y = data.X.copy(), [0 * data.y, -data.y, data.y * 1e12, data.y * (data.y > 300)][seed % 4]
    X[random.random(len(X)) < random.choice([0, 0.3, 1]), 0] = np.nan
    rows = np.vstack([X, X + 1e5, X - 1e9, X * np.nan])
    for power in (0, 0.3, 1):
        members = fit_smoothers(History.of(replace(data, X=X, y=y)), power, n_members=2)
        assert np.isfinite(members.answers(rows, range(2))).all()


def test_a_saved_mix_predicts_and_explains_alike_and_holds_no_single_value():
    frame = sales(120, noise=0.2, offers=0.3)[0]
    analysis, later = analyze(frame[:330], "sales", effort="quick"), frame[330:]
    loaded = load_model(analysis.model_file())
    predicted = loaded.predict(later)["prediction"]
    assert predicted.tolist() == analysis.predict(later)["prediction"].tolist()
    assert loaded.explain(later[:3]).sum(axis=1).to_numpy() == pytest.approx(predicted[:3])
    parts = [x for x in loaded.variants[0].model.bags[0].parts if x.view == "dated"]
    assert parts and all((x.members.knots <= 0).sum() <= 110 / 8 for x in parts)
